export type { McpBackend } from './backend.js';
export { Seats } from './seats.js';
export { serveMcp } from './serve.js';
