export type { McpBackend, RpcRequest } from './backend.js';
export { Seats } from './seats.js';
export { serveMcp } from './serve.js';
export { CAPABILITIES, LEGACY_VERSIONS, MODERN_VERSIONS, negotiate, VERSION } from './era.js';
export { idOf, type Message, messageIn, parseBody, RpcError } from './message.js';
