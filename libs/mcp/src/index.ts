export { type McpBackend, type McpRequest, type McpResponse, serveMcp } from './serve.js';
