export type { ListedTool } from './list.js';
export { type McpBackend, serveMcp } from './serve.js';
