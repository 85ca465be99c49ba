/**
 * Lua for a workspace's budget hash. It holds one month: `spent:ACCOUNT` and `reserved:ACCOUNT`, as
 * decimal text. Lua's numbers are doubles, so no sum is let past the last integer that they hold exactly.
 */
export const BUDGET_LUA = `
local EXACT_MAX = ${Number.MAX_SAFE_INTEGER}
local function whole(number) return string.format('%.0f', number) end

-- Scripts have no calendar. Counting years from March puts the leap day last.
local function monthAt(seconds)
  local floor = math.floor
  local days = floor(seconds / 86400) + 719468
  local day = days % 146097
  local year = floor((day - floor(day / 1460) + floor(day / 36524) - floor(day / 146096)) / 365)
  local month = floor((5 * (day - 365 * year - floor(year / 4) + floor(year / 100)) + 2) / 153) + 2
  return string.format('%04d-%02d', floor(days / 146097) * 400 + year + floor(month / 12), month % 12 + 1)
end

-- Reads the accounts, given as one text with spaces between. A clock that steps back reopens no month.
local function readBudget(key, accounts)
  local fields = {}
  for account in string.gmatch(accounts, '%S+') do
    fields[#fields + 1] = 'spent:' .. account
    fields[#fields + 1] = 'reserved:' .. account
  end
  local stored = redis.call('HMGET', key, 'month', unpack(fields))
  local month = monthAt(redis.call('TIME')[1])
  local stale = not stored[1] or stored[1] < month
  local budget = {key = key, fields = fields, stale = stale, month = stale and month or stored[1]}
  for i = 1, #fields do budget[i] = not stale and tonumber(stored[i + 1]) or 0 end
  return budget
end

-- The narrowest account that cannot take the amount, if any. A limit of '' is none.
local function overBudget(budget, amount, limits)
  if amount == 0 then return nil end
  for i = #limits, 1, -1 do
    local spent, reserved = budget[2 * i - 1], budget[2 * i]
    local room = limits[i] == '' and EXACT_MAX - reserved or limits[i] - spent - reserved
    if amount > room then return {'over_budget', i - 1, whole(spent), whole(reserved)} end
  end
end

local function moveBudget(budget, spent, reserved)
  if budget.stale then redis.call('UNLINK', budget.key) end
  local pairs = {'month', budget.month}
  for i, field in ipairs(budget.fields) do
    budget[i] = math.min(budget[i] + (i % 2 == 1 and spent or reserved), EXACT_MAX)
    pairs[2 * i + 1], pairs[2 * i + 2] = field, whole(budget[i])
  end
  redis.call('HSET', budget.key, unpack(pairs))
end

-- Gives back a reservation and, with a settlement, charges it. Both belong to the month of the reservation.
local function closeBudget(budget, month, reserved, charge, settlements, settlement)
  local head = '{"month":"' .. month .. '",'
  if budget.month == month then
    moveBudget(budget, tonumber(charge), -reserved)
    head = head .. string.format('"spent":[%.0f,%.0f,%.0f],', budget[1], budget[3], budget[5])
  end
  if settlement ~= '' then redis.call('XADD', settlements, '*', 'm', head .. string.sub(settlement, 2)) end
end`;
