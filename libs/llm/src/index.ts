export { dialectOf, ENDPOINT_PATHS } from './endpoints.js';
export { errorReply, isRetryableStatus, streamError } from './errors.js';
export { callerDialectOf, type Headers, providerAuthOf, requestHeadersOf } from './headers.js';
export { MODEL_REQUEST_BYTES_MAX } from './limits.js';
export { modelEntry, modelList } from './model-list.js';
export { assertReachable, prepare, type Prepared, type Target } from './prepare.js';
export type { Head, Metered, Relay } from './reply/relay.js';
export type { Summary } from './reply/summary.js';
export { type ModelRequest, readRequest } from './request/read.js';
