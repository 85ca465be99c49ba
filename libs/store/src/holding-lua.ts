import type { KeptClaim } from '#libs/contracts';
import { TOTAL_KEPT_MS } from './admit-scripts.js';

/** Lua that puts back what SQL kept, to follow `NOW`. Neither function lowers or replaces what Redis has. */
export const HOLDING_LUA = `
local function lastUntil(key, time)
  if redis.call('PEXPIRETIME', key) < tonumber(time) then redis.call('PEXPIREAT', key, time) end
end

local function putClaim(claim, claims, receiptId, agent, fingerprint, expiresAt)
  if tonumber(expiresAt) <= now or redis.call('EXISTS', claim) == 1 then return end
  redis.call('HSET', claim, 'receiptId', receiptId, 'agent', agent, 'fingerprint', fingerprint, 'settled', 1)
  redis.call('PEXPIREAT', claim, expiresAt)
  redis.call('ZADD', claims, expiresAt, receiptId)
  lastUntil(claims, expiresAt)
end

local function raiseTotal(total, amount, till)
  if tonumber(amount) > tonumber(redis.call('GET', total) or 0) then
    redis.call('SET', total, string.format('%.0f', amount), 'PXAT', till + ${TOTAL_KEPT_MS})
  end
end`;

/** As `putClaim` takes them. */
export function claimArgsOf({ receiptId, claimant, fingerprint, expiresAt }: KeptClaim): (string | number)[] {
  return [receiptId, claimant, fingerprint, expiresAt];
}
