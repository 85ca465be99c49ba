import { ReplicatedScript, Script } from '#libs/redis';
import { REPLY_LUA } from '#libs/streams';
import { BUDGET_LUA } from './budget-lua.js';
import { NOW } from './lua.js';
import { RATE_LUA } from './rate-lua.js';

const UNDECIDED_MAX = 10_000;
// Settlements are never dropped, so it is new calls that stop when receipts stays away.
const UNFOLDED_MAX = 250_000;

export const ASK = new Script(
  'admits',
  `
local reservation, calls, settlements, filled, revoked = unpack(KEYS)
local message, keyId, waitMs, keyExpiresAt = unpack(ARGV)
if redis.call('EXISTS', reservation) == 1 then return 'queued' end
if redis.call('EXISTS', filled) == 0 then return 'partition_empty' end
if redis.call('SISMEMBER', revoked, keyId) == 1 then return 'revoked' end
if redis.call('XLEN', calls) >= ${UNDECIDED_MAX} or redis.call('XLEN', settlements) >= ${UNFOLDED_MAX} then
  return 'backlog_full'
end
redis.call('HSET', reservation, 'state', 'asked', 'keyExpiresAt', keyExpiresAt)
redis.call('PEXPIRE', reservation, waitMs)
redis.call('XADD', calls, '*', 'm', message)
return 'queued'`,
);

export const RESERVE = new Script(
  'finishes',
  `
local reservation, heads, budgetKey, binding, leases, requestLog, tokenLog, replies = unpack(KEYS)
local workspace, id, version, permit, keyId, accounts, amount, tokens, requestsMax, tokensMax, leaseMs = unpack(ARGV)
if redis.call('HGET', reservation, 'state') ~= 'asked' then return {'moved_on'} end
if redis.call('HGET', heads, workspace) ~= version then return {'stale_snapshot'} end
local budget = readBudget(budgetKey, accounts)
local over = overAnyBudget(budget, binding, tonumber(amount), {unpack(ARGV, 12)})
if over then return over end
local waitMs = requestsMax == '' and 0 or requestWait(requestLog, id, tonumber(requestsMax))
if waitMs > 0 then return {'over_requests', waitMs} end
waitMs = tokensMax == '' and 0 or tokenWait(tokenLog, tonumber(tokens), tonumber(tokensMax))
if waitMs > 0 then return {'over_tokens', waitMs} end

if requestsMax ~= '' then takeRequest(requestLog, id) end
local second = tokensMax == '' and '' or takeTokens(tokenLog, tokens)
reserveBudget(budget, binding, tonumber(amount))
redis.call('HSET', reservation, 'state', 'reserved', 'permit', permit, 'keyId', keyId, 'accounts', accounts,
  'month', budget.month, 'amount', amount, 'tokens', tokens, 'second', second)
redis.call('PERSIST', reservation)
redis.call('ZADD', leases, now + leaseMs, workspace .. ' ' .. id)
reply(replies, id, '{"v":1}')
return {'permitted'}`,
  NOW + RATE_LUA + BUDGET_LUA + REPLY_LUA,
);

export const REFUSE = new Script(
  'finishes',
  `${REPLY_LUA}
local reservation, heads, replies = unpack(KEYS)
local workspace, id, version, message = unpack(ARGV)
if redis.call('HGET', reservation, 'state') ~= 'asked' then return 'moved_on' end
if version ~= '' and redis.call('HGET', heads, workspace) ~= version then return 'stale_snapshot' end
redis.call('DEL', reservation)
reply(replies, id, message)
return 'denied'`,
);

/** In place of a key's expiry: a worker's token can be renewed, so its lease says. */
export const AS_LEASED = 'leased';

// A holder whose answer was lost may ask again. For a worker, it first gives the id of the token whose lease it needs.
export const START = new ReplicatedScript(
  `${NOW}
local reservation, leases, revoked, tokenLease = unpack(KEYS)
local lease, holder, leaseMs = unpack(ARGV)
local state, heldBy, keyId, permit, keyExpiresAt =
  unpack(redis.call('HMGET', reservation, 'state', 'holder', 'keyId', 'permit', 'keyExpiresAt'))
if heldBy == holder then
  -- A write, for WAIT to follow.
  redis.call('HSET', reservation, 'holder', holder)
  return permit
end
if state ~= 'reserved' then return 'unusable' end
if keyExpiresAt == '${AS_LEASED}' then
  if not tokenLease then return keyId end
  keyExpiresAt = tonumber(redis.call('GET', tokenLease) or 0) or 0
end
if redis.call('SISMEMBER', revoked, keyId) == 1 then return 'revoked' end
if now >= (tonumber(keyExpiresAt or '') or math.huge) then return 'revoked' end
redis.call('HSET', reservation, 'state', 'started', 'holder', holder)
redis.call('ZADD', leases, now + leaseMs, lease)
return permit`,
);

export const RENEW = new Script(
  'finishes',
  `${NOW}
for i = 2, #ARGV do redis.call('ZADD', KEYS[1], 'XX', now + ARGV[1], ARGV[i]) end`,
);

export const LAPSED = new Script(
  'finishes',
  `${NOW}
return redis.call('ZRANGE', KEYS[1], '-inf', now, 'BYSCORE', 'LIMIT', 0, ARGV[1])`,
);

// Deleting the reservation is what makes its charge, and its settlement, happen once.
export const CLOSE = new Script(
  'finishes',
  `
local reservation, leases, budgetKey, binding, tokenLog, settlements = unpack(KEYS)
local lease, how, charge, tokensUsed, settlement = unpack(ARGV)
local state, accounts, month, amount, tokens, second =
  unpack(redis.call('HMGET', reservation, 'state', 'accounts', 'month', 'amount', 'tokens', 'second'))
if how == 'release' and state == 'started' then return end
if how == 'settle' and state ~= 'started' then return state or 'gone' end
if how == 'expire' and tonumber(redis.call('ZSCORE', leases, lease) or now + 1) > now then return end
redis.call('DEL', reservation)
redis.call('ZREM', leases, lease)
if not amount then return end
if state ~= 'started' then charge, tokensUsed, settlement = 0, 0, '' end
correctTokens(tokenLog, second, tokensUsed - tokens)
closeBudget(readBudget(budgetKey, accounts), binding, month, amount, charge, settlements, settlement)`,
  NOW + RATE_LUA + BUDGET_LUA,
);
