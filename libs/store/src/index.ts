export { RedisBudgets } from './budgets.js';
export { RedisKeyCache } from './key-cache.js';
export { Mirror } from './mirror.js';
export { reservationsOf } from './reservations.js';
export { ringsOf } from './ring.js';
export { RedisSealedSecrets } from './sealed-secrets.js';
export { SnapshotCache } from './snapshot-cache.js';
export { RedisApprovals } from './approvals.js';
