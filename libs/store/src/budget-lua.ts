// Control puts a binding's spend back from SQL each time that it gives or renews a token.
const BINDING_BUDGET_KEPT_MS = 24 * 60 * 60_000;

/**
 * Lua for a workspace's budget hash. It holds one month: `spent:ACCOUNT` and `reserved:ACCOUNT`, as
 * decimal text. Lua's numbers are doubles, so no sum is let past the last integer that they hold exactly.
 * A binding's budget is a hash of its own. For a call that has none, the workspace's key is given in its place.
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

-- The runs of a batch share these.
local thisMonth, fieldsOf = nil, {}

-- Reads the accounts, given as one text with spaces between. A clock that steps back reopens no month.
local function readBudget(key, accounts)
  local fields = fieldsOf[accounts]
  if not fields then
    fields = {}
    for account in string.gmatch(accounts, '%S+') do
      fields[#fields + 1] = 'spent:' .. account
      fields[#fields + 1] = 'reserved:' .. account
    end
    fieldsOf[accounts] = fields
  end
  local stored = redis.call('HMGET', key, 'month', unpack(fields))
  thisMonth = thisMonth or monthAt(redis.call('TIME')[1])
  local stale = not stored[1] or stored[1] < thisMonth
  local budget = {key = key, fields = fields, stale = stale, month = stale and thisMonth or stored[1]}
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

local function readBinding(key)
  local spent, reserved = unpack(redis.call('HMGET', key, 'spent', 'reserved'))
  return tonumber(spent or 0), tonumber(reserved or 0)
end

-- Takes the binding's limit, and then those of the accounts.
local function overAnyBudget(budget, binding, amount, limits)
  local limit = table.remove(limits, 1)
  if limit ~= '' and amount > 0 then
    local spent, reserved = readBinding(binding)
    if amount > limit - spent - reserved then return {'over_budget', #limits, whole(spent), whole(reserved)} end
  end
  return overBudget(budget, amount, limits)
end

local function moveBinding(key, spent, reserved)
  local wasSpent, wasReserved = readBinding(key)
  redis.call('HSET', key, 'spent', whole(math.min(wasSpent + spent, EXACT_MAX)), 'reserved', whole(math.max(wasReserved + reserved, 0)))
  redis.call('PEXPIRE', key, ${BINDING_BUDGET_KEPT_MS})
end

local function reserveBudget(budget, binding, amount)
  moveBudget(budget, 0, amount)
  if binding ~= budget.key then moveBinding(binding, 0, amount) end
end

-- Gives back a reservation and, with a settlement, charges it. Both belong to the month of the reservation.
local function closeBudget(budget, binding, month, reserved, charge, settlements, settlement)
  if binding ~= budget.key then moveBinding(binding, tonumber(charge), -reserved) end
  local head = '{"month":"' .. month .. '",'
  if budget.month == month then
    moveBudget(budget, tonumber(charge), -reserved)
    head = head .. string.format('"spent":[%.0f,%.0f,%.0f],', budget[1], budget[3], budget[5])
  end
  if settlement ~= '' then redis.call('XADD', settlements, '*', 'm', head .. string.sub(settlement, 2)) end
end`;
