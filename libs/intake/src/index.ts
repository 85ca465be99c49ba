export {
  type Caller,
  currentAgent,
  identify,
  type IntakeDeps,
  submitCall,
  type ToolRequest,
} from './intake.js';
export { type ModelIntakeDeps, relayModelCall } from './model-call.js';
export { type OriginCheck, originCheck } from './origin.js';
export { restAnswerOf, restArgumentsOf } from './rest.js';
export { OVERLOADED, SHED_CAUSES, Shedder } from './shedder.js';
export { identifyByToken, issueKeyFor, type SignInDeps } from './sign-in.js';
export { type Passage, Throttle } from './throttle.js';
export { traceparentOf } from '#libs/tracing';
