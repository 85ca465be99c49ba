export type { McpBackend } from './backend.js';
export { Seats } from './seats.js';
export { serveMcp } from './serve.js';
export { CAPABILITIES, LEGACY_VERSIONS, MODERN_VERSIONS, VERSION } from './era.js';
