import { HISTORY_LUA, ReplicatedScript, Script } from '#libs/redis';
import { REPLY_LUA } from '#libs/streams';
import { BUDGET_LUA } from './budget-lua.js';
import { NOW } from './lua.js';
import { RATE_LUA } from './rate-lua.js';

// A finished call is remembered for longer than edge repeats an enqueue.
const DONE_KEPT_MS = 60_000;

// A partition's era ends with a wipe or a failover. Within one, Redis has all that it has taken in.
const ERA_LUA = `${HISTORY_LUA}
local function eraOf(filled) return history() .. ':' .. (redis.call('HGET', filled, 'openedAt') or '') end
local function hasEnded(era, filled)
  local since, openedAt = string.match(era, '(.*):(.*)')
  return failedOverSince(since) or openedAt ~= (redis.call('HGET', filled, 'openedAt') or '')
end`;

export const READ_ERA = new Script('finishes', `${ERA_LUA}\nreturn eraOf(KEYS[1])`);

/** A repeat gives the era from before the first write. */
export const ENQUEUE = new Script(
  'admits',
  `
local call, calls, backlog, filled, revoked = unpack(KEYS)
local message, keyId, timeoutMs, backlogMax, agent, firstEra = unpack(ARGV)
local era = eraOf(filled)
if redis.call('EXISTS', call) == 1 then return {'queued', era} end
if redis.call('EXISTS', filled) == 0 then return {'partition_empty', era} end
if firstEra ~= '' and hasEnded(firstEra, filled) then return {'lost', era} end
if redis.call('SISMEMBER', revoked, keyId) == 1 then return {'revoked', era} end
if (redis.call('GET', backlog) or 0) + #message > tonumber(backlogMax) then return {'backlog_full', era} end
redis.call('HSET', call, 'state', 'queued', 'bytes', #message, 'deadline', now + timeoutMs, 'agent', agent, 'history', history())
redis.call('INCRBY', backlog, #message)
redis.call('XADD', calls, '*', 'm', message)
return {'queued', era}`,
  NOW + ERA_LUA,
);

export const TAKE_RATE = new Script(
  'finishes',
  'return takeRate(KEYS[1], ARGV[1], tonumber(ARGV[2]))',
  NOW + RATE_LUA,
);

export const FORWARD = new Script(
  'finishes',
  `
if redis.call('HGET', KEYS[1], 'state') ~= 'intent' then return end
redis.call('HSET', KEYS[1], 'state', 'permitted')
redis.call('XADD', KEYS[2], '*', 'm', ARGV[1])`,
);

// The master that failed may have sent a call that the new one knows only as permitted.
const PRESUME_SENT = `
local function presumeSent(call)
  local state, since = unpack(redis.call('HMGET', call, 'state', 'history'))
  if state == 'permitted' and failedOverSince(since) then redis.call('HSET', call, 'state', 'sending', 'attempt', 'lost') end
end`;

// An attempt whose answer was lost may ask again. `resent` says that two attempts were told to send.
// A cancellation does not stop the attempt that holds the fence: it may be halfway through a sequence.
export const FENCE = new ReplicatedScript(
  `${PRESUME_SENT}
local call, revoked, disconnections, lease = unpack(KEYS)
local attempt, keyId, resendable, keyExpiresAt, revocable = unpack(ARGV)
presumeSent(call)
local state, deadline, holder, resent = unpack(redis.call('HMGET', call, 'state', 'deadline', 'attempt', 'resent'))
if state ~= 'permitted' and state ~= 'sending' then return {'moved_on'} end
if state == 'sending' and holder ~= attempt and resendable ~= '1' then return {'was_sending'} end
if holder ~= attempt and redis.call('HEXISTS', call, 'cancelled') == 1 then return {'cancelled'} end
${NOW}
if now > tonumber(deadline) then return {'past_deadline'} end
if lease then keyExpiresAt = redis.call('GET', lease) or 0 end
if keyExpiresAt == 'revoked' or redis.call('SISMEMBER', revoked, keyId) == 1 then return {'revoked'} end
if keyExpiresAt ~= '' and now >= tonumber(keyExpiresAt) then return {'expired'} end
if (redis.call('HGET', disconnections, revocable) or 0) % 2 == 1 then return {'disconnected'} end
resent = (resent == '1' or (holder and holder ~= attempt)) and 1 or 0
redis.call('HSET', call, 'state', 'sending', 'attempt', attempt, 'resent', resent, 'sentAt', now)
return {'send', resent, deadline - now}`,
);

export const END = new Script(
  'finishes',
  `
local call, heads, outcomes = unpack(KEYS)
local message, expected, attempt, workspace, version = unpack(ARGV)
if expected == 'permitted' then presumeSent(call) end
local state, holder, endedBy, sentAt = unpack(redis.call('HMGET', call, 'state', 'attempt', 'endedBy', 'sentAt'))
if attempt ~= '' and endedBy == attempt then return {'ended'} end
if state ~= expected or (attempt ~= '' and holder ~= attempt) then return {'elsewhere', state or 'done', sentAt} end
if version ~= '' and redis.call('HGET', heads, workspace) ~= version then return {'stale_snapshot'} end
redis.call('HSET', call, 'state', 'ended', 'endedBy', attempt)
redis.call('XADD', outcomes, '*', 'm', message)
return {'ended'}`,
  HISTORY_LUA + PRESUME_SENT,
);

export const REPORT = new Script('finishes', `redis.call('XADD', KEYS[1], '*', 'm', ARGV[1])`);

/** Any keys after the tenth are totals to give back to, each with its amount as an argument. */
export const COMPLETE = new Script(
  'finishes',
  `
local call, backlog, replies, calls, claim, twins, claims, budget, binding, settlements = unpack(KEYS)
local receiptId, message, claimFate, windowMs, settlement = unpack(ARGV)
local state, bytes, price, accounts, month = unpack(redis.call('HMGET', call, 'state', 'bytes', 'price', 'accounts', 'month'))
if not state then return 'unknown_call' end
if state == 'ended' then
  redis.call('DECRBY', backlog, bytes)
  redis.call('HSET', call, 'state', 'done')
  redis.call('PEXPIRE', call, ${DONE_KEPT_MS})
  if price then
    closeBudget(readBudget(budget, accounts), binding, month, price, settlement == '' and 0 or price, settlements, settlement)
  end
  for index = 11, #KEYS do
    -- An empty total goes, or calls that the vendor refuses could fill Redis with made-up keys.
    if redis.call('DECRBY', KEYS[index], ARGV[index - 5]) <= 0 then redis.call('DEL', KEYS[index]) end
  end
  if claimFate ~= '' and redis.call('HGET', claim, 'receiptId') == receiptId then
    if claimFate == 'keep' then
      redis.call('HSET', claim, 'settled', 1)
      redis.call('PEXPIRE', claim, windowMs)
    else
      redis.call('DEL', claim)
      redis.call('ZREM', claims, receiptId)
    end
    -- Twins go through policy again: to a replay, or to a claim of their own.
    for _, twin in ipairs(redis.call('HVALS', twins)) do redis.call('XADD', calls, '*', 'm', twin) end
    redis.call('DEL', twins)
  end
end
reply(replies, receiptId, message)
return 'done'`,
  REPLY_LUA + BUDGET_LUA,
);
