import { type StreamName, STREAMS } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';

export interface Depth {
  stream: StreamName;
  /** Entries that no consumer has taken. */
  lag: number;
  /** Entries that are taken, and not yet acknowledged. */
  pending: number;
  /** Since the oldest entry of each sort was written, by Redis's clock. */
  waitingAgeMs: number;
  pendingAgeMs: number;
}

// Redis's own lag is null once the last entry delivered is deleted while an older one is pending. Entries are deleted
// only where there is one group, and there each that is left is either pending or untaken.
const DEPTHS = new Script(
  'finishes',
  `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local function age(id) return id and now - string.match(id, '%d+') or 0 end
local function firstFrom(key, start)
  local entry = redis.call('XRANGE', key, start, '+', 'COUNT', 1)[1]
  return entry and entry[1]
end
local function depthOf(key)
  local length = redis.call('XLEN', key)
  if length == 0 then return {0, 0, 0, 0} end
  local groups = redis.call('XINFO', 'GROUPS', key)
  if #groups == 0 then return {length, 0, age(firstFrom(key, '-')), 0} end
  local worst = {0, 0, 0, 0}
  for _, flat in ipairs(groups) do
    local group = {}
    for i = 1, #flat, 2 do group[flat[i]] = flat[i + 1] end
    local waiting = firstFrom(key, '(' .. group['last-delivered-id'])
    local lag = waiting and (#groups > 1 and group['lag'] or length - group['pending']) or 0
    local held = redis.call('XPENDING', key, group['name'])[2]
    for i, value in ipairs({lag, group['pending'], age(waiting), age(held)}) do worst[i] = math.max(worst[i], value) end
  end
  return worst
end
local depths = {}
for i = 2, #KEYS do depths[i - 1] = depthOf(KEYS[i]) end
return {redis.call('XLEN', KEYS[1]), depths}`,
);

/** How each stream of a partition stands, at one instant. Of several groups, the worst counts. */
export async function depthsOf(
  link: RedisLink,
  partition: number,
): Promise<{ deadLetters: number; depths: Depth[] }> {
  const keys = (['dead', ...STREAMS] as const).map((name) => link.keys.stream(partition, name));
  const [deadLetters, rows] = await link.eval<[number, number[][]]>(DEPTHS, keys, []);
  const depths = STREAMS.map((stream, at) => {
    const [lag = 0, pending = 0, waitingAgeMs = 0, pendingAgeMs = 0] = rows[at] ?? [];
    return { stream, lag, pending, waitingAgeMs, pendingAgeMs };
  });
  return { deadLetters, depths };
}
