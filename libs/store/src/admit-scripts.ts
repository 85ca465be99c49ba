import { Script } from '#libs/redis';
import { BUDGET_LUA } from './budget-lua.js';
import { NOW } from './lua.js';
import { RATE_LUA } from './rate-lua.js';

// An approval outlives its expiry, so that whoever waits on it can be told what became of it.
export const EXPIRED_KEPT_MS = 60 * 60_000;
// Longer than a call can stay in flight, so that what is given back finds its total.
export const TOTAL_KEPT_MS = 60 * 60_000;

// A call that has already run is replayed before anything is asked of it, so it needs no second approval.
const OPENING = `
local call, heads, stream, claim, twins, claims = unpack(KEYS)
local workspace, version, message, receiptId, agent, fingerprint, original = unpack(ARGV)
if redis.call('HGET', call, 'state') ~= 'queued' then return {'moved_on'} end
if redis.call('HGET', heads, workspace) ~= version then return {'stale_snapshot'} end
if fingerprint ~= '' then
  local first, by, bound, settled = unpack(redis.call('HMGET', claim, 'receiptId', 'agent', 'fingerprint', 'settled'))
  if first then
    if bound ~= fingerprint then return {'conflict', first, by} end
    if settled then return {'replay', first, by} end
    redis.call('HSET', twins, receiptId, original)
    return {'parked'}
  end
end`;

/**
 * After the opening's keys come the approvals to spend, the totals, the two budgets and the agent's requests.
 * Each total has four arguments, the budgets have six, and the last is the rate limit.
 */
export const ADMIT = new Script(
  'finishes',
  `
local requestLog, requestsMax = table.remove(KEYS), tonumber(table.remove(ARGV))
local waitMs = requestsMax and takeRate(requestLog, ARGV[4], requestsMax) or 0
if waitMs > 0 then return {'over_requests', waitMs} end
${OPENING}
local state, quota, windowMs, spending = ARGV[8], tonumber(ARGV[9]), tonumber(ARGV[10]), tonumber(ARGV[11])
local function charge(index) return KEYS[6 + spending + index], unpack(ARGV, 8 + index * 4, 11 + index * 4) end
local charges = #KEYS - 8 - spending
local price, accounts = unpack(ARGV, #ARGV - 5)

if fingerprint ~= '' and redis.call('ZCOUNT', claims, now, '+inf') >= quota then return {'claim_quota'} end
for index = 1, spending do
  local standing, expiresAt = unpack(redis.call('HMGET', KEYS[6 + index], 'state', 'expiresAt'))
  if standing ~= 'approved' or now >= tonumber(expiresAt) then return {'outdated', now} end
end
for index = 1, charges do
  local total, amount, max, from, till = charge(index)
  if now < tonumber(from) or now >= tonumber(till) then return {'outdated', now} end
  local used = tonumber(redis.call('GET', total) or 0)
  if tonumber(amount) > max - used then return {'over_limit', index - 1, used} end
end
local budget = price ~= '' and readBudget(KEYS[#KEYS - 1], accounts)
local over = budget and overAnyBudget(budget, KEYS[#KEYS], tonumber(price), {unpack(ARGV, #ARGV - 3)})
if over then return over end

if fingerprint ~= '' then
  redis.call('ZREMRANGEBYSCORE', claims, '-inf', now)
  redis.call('HSET', claim, 'receiptId', receiptId, 'agent', agent, 'fingerprint', fingerprint)
  redis.call('ZADD', claims, now + windowMs, receiptId)
  if redis.call('PTTL', claims) < windowMs then redis.call('PEXPIRE', claims, windowMs) end
end
for index = 1, spending do redis.call('HSET', KEYS[6 + index], 'state', 'spent') end
for index = 1, charges do
  local total, amount, _, _, till = charge(index)
  redis.call('INCRBY', total, amount)
  redis.call('PEXPIREAT', total, till + ${TOTAL_KEPT_MS})
end
if budget then
  reserveBudget(budget, KEYS[#KEYS], tonumber(price))
  redis.call('HSET', call, 'price', price, 'accounts', accounts, 'month', budget.month)
end
redis.call('HSET', call, 'state', state)
redis.call('XADD', stream, '*', 'm', message)
return {'permitted'}`,
  NOW + RATE_LUA + BUDGET_LUA,
);

/** Ends a call that lacks an approval. With three more keys it makes the request too. */
export const HOLD = new Script(
  'finishes',
  `${OPENING}
if #KEYS > 6 then
  local approval, index, pending = unpack(KEYS, 7)
  local id, request, expiresAt, revision, ids, lastExpiry, quota = unpack(ARGV, 8)
  if (redis.call('GET', index) or '') ~= revision then return {'outdated', now} end
  if redis.call('ZCOUNT', pending, now, '+inf') >= tonumber(quota) then return {'approval_quota'} end
  redis.call('HSET', approval, 'state', 'pending', 'request', request, 'expiresAt', expiresAt)
  redis.call('PEXPIREAT', approval, expiresAt + ${EXPIRED_KEPT_MS})
  redis.call('SET', index, ids, 'PXAT', lastExpiry)
  redis.call('ZREMRANGEBYSCORE', pending, '-inf', now)
  redis.call('ZADD', pending, expiresAt, id)
  if redis.call('PEXPIRETIME', pending) < tonumber(expiresAt) then redis.call('PEXPIREAT', pending, expiresAt) end
end
redis.call('HSET', call, 'state', 'ended', 'endedBy', '')
redis.call('XADD', stream, '*', 'm', message)
return {'ended'}`,
  NOW,
);
