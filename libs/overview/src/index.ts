export { agentNamed, agentsOf } from './agents.js';
export { connectionNamed, connectionsOf } from './connections.js';
export type { OverviewDeps } from './deps.js';
export { AgentsQuery, KeysQuery, SpendQuery, ToolsQuery, TryBody } from './input.js';
export { keysOf } from './keys.js';
export { RunningSnapshots } from './running.js';
export { spendOf } from './spend.js';
export { toolNamed, toolsOf } from './tools.js';
export { tryCall } from './try-call.js';
