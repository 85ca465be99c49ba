export { inspectRedis, type RedisFinding } from './findings.js';
export { Keyspace } from './keyspace.js';
export { type Commands, RedisLink, type WaitingLink } from './link.js';
export { HISTORY_LUA, ReplicatedScript } from './replication.js';
export { Script } from './script.js';
export {
  readRedisAccess,
  type RedisAccess,
  redisAccessOf,
  redisConflictOf,
  type RedisSettings,
  redisSettings,
} from './settings.js';
