import { type RedisLink, Script } from '#libs/redis';

export interface Backlog {
  /** Delivered, and not yet acknowledged. */
  pending: number;
  /** How long the oldest entry that no consumer has taken has waited, by Redis's clock. */
  ageMs: number;
}

const BACKLOG = new Script(
  'finishes',
  `
if redis.call('EXISTS', KEYS[1]) == 0 then return {0, 0} end
local pending, after = 0, '-'
for _, flat in ipairs(redis.call('XINFO', 'GROUPS', KEYS[1])) do
  local group = {}
  for i = 1, #flat, 2 do group[flat[i]] = flat[i + 1] end
  pending, after = group['pending'], '(' .. group['last-delivered-id']
end
local waiting = redis.call('XRANGE', KEYS[1], after, '+', 'COUNT', 1)[1]
if not waiting then return {pending, 0} end
local time = redis.call('TIME')
return {pending, time[1] * 1000 + math.floor(time[2] / 1000) - string.match(waiting[1], '%d+')}`,
);

/** The backlog of a stream that one group reads. */
export async function backlogOf(link: RedisLink, stream: string): Promise<Backlog> {
  const [pending, ageMs] = await link.eval<[number, number]>(BACKLOG, [stream], []);
  return { pending, ageMs: Math.max(ageMs, 0) };
}
