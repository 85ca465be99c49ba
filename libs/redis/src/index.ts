export { RedisLink } from './link.js';
export { Keyspace } from './keyspace.js';
export { Script } from './script.js';
