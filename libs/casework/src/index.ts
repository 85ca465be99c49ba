export { type Casework, caseworkOf } from './casework.js';
export { CaseDesk, CasesQuery } from './desk.js';
export { EventsQuery, ReasonBody } from './input.js';
export { modulesIn } from './modules.js';
export { serveCase } from './operations.js';
export { expireRuns, runCaseJob } from './upkeep.js';
