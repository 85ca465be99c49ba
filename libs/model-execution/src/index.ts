export { InFlight } from './in-flight.js';
export { type ModelExecutionDeps, servePermit } from './serve.js';
