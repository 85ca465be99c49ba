export { agentOf, connectionOf, toolOf } from './lookup.js';
export { listedNameOf } from './listed-name.js';
