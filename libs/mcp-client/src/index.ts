export type { Link, Reply } from './post.js';
export { type Asked, type Asking, McpClients } from './clients.js';
export { listTools } from './list.js';
export { paramHeadersOf } from './headers.js';
export { refusalOf } from './refusal.js';
