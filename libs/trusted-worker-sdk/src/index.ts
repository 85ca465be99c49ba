// Published as `counterfoil/worker`. It loads nothing of the gateway but the JSON library.
export { ExactNumber, type Json, type JsonObject } from '#libs/json';
export { workerHandler, type WorkerOptions } from './handler.js';
export * from './protocol.js';
export {
  jsonOf,
  nextStep,
  type Sequence,
  type Sequences,
  ToolError,
  type Vendor,
  VendorError,
} from './sequence.js';
export { nextPageOf, url } from './urls.js';
