export { type Caller, identify, type IntakeDeps, listTools, submitCall, type ToolRequest } from './intake.js';
export { type OriginCheck, originCheck } from './origin.js';
export { restAnswerOf, restArgumentsOf } from './rest.js';
export { traceparentOf } from './trace.js';
