export { type Casework, caseworkOf } from './casework.js';
export { CaseDesk } from './desk.js';
export { modulesIn } from './modules.js';
export { serveCase } from './operations.js';
export { expireRuns, runCaseJob } from './upkeep.js';
