/**
 * Lua for an agent's last minute, to follow `NOW`. Each `…Wait` gives 0, or the milliseconds until there is room.
 * Requests are logged by id, so a redelivery counts once. Tokens are summed by the second.
 */
export const RATE_LUA = `
local function requestWait(log, id, limit)
  redis.call('ZREMRANGEBYSCORE', log, '-inf', now - 60000)
  local over = redis.call('ZCARD', log) - limit
  if over < 0 or redis.call('ZSCORE', log, id) then return 0 end
  return redis.call('ZRANGE', log, over, over, 'WITHSCORES')[2] + 60000 - now
end

local function takeRequest(log, id)
  redis.call('ZADD', log, 'NX', now, id)
  redis.call('PEXPIRE', log, 60000)
end

local function takeRate(log, id, limit)
  local waitMs = requestWait(log, id, limit)
  if waitMs == 0 then takeRequest(log, id) end
  return waitMs
end

local function tokenWait(log, tokens, limit)
  local flat, used, over = redis.call('HGETALL', log), {}, tokens - limit
  for i = 1, #flat, 2 do
    if flat[i] + 60 < time[1] + 0 then redis.call('HDEL', log, flat[i])
    else used[flat[i] + 0], over = flat[i + 1], over + flat[i + 1] end
  end
  if over <= 0 or tokens == 0 then return 0 end
  for second = time[1] - 60, time[1] + 0 do
    over = over - (used[second] or 0)
    if over <= 0 then return (second + 61) * 1000 - now end
  end
  return 61000
end

local function takeTokens(log, tokens)
  redis.call('HINCRBY', log, time[1], tokens)
  redis.call('PEXPIRE', log, 61000)
  return time[1]
end

local function correctTokens(log, second, change)
  local taken = second ~= '' and redis.call('HGET', log, second)
  if taken then redis.call('HSET', log, second, string.format('%.0f', math.min(taken + change, 2 ^ 53))) end
end`;
