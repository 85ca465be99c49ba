export { NOT_SENT } from './child.js';
export { childEnvironmentOf, TOKEN_LENGTH_MIN, TOKEN_VARIABLE, vaultKeyIn } from './environment.js';
export { serveBridge } from './http.js';
export { StdioServer } from './stdio-server.js';
