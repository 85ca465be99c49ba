export { type McpBackend, serveMcp } from './serve.js';
