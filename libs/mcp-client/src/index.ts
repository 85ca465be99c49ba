export type { Link, Posted } from './post.js';
export { McpClients } from './clients.js';
export { listTools } from './list.js';
export { paramHeadersOf } from './headers.js';
export { refusalOf } from './refusal.js';
