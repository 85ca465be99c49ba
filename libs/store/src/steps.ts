import { Step, type StepJournal, type StepsOf } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';

// The steps are a field of the call's own record, and go when that does.

const NOTE = new Script(
  'finishes',
  `
local state, holder, closed = unpack(redis.call('HMGET', KEYS[1], 'state', 'attempt', 'stepsClosed'))
if state ~= 'sending' or holder ~= ARGV[1] or closed then return 0 end
redis.call('HSET', KEYS[1], 'steps', ARGV[2])
return 1`,
);

// A replica that had only stalled must not add a step between this reading and the end of the call.
const CLOSE = new Script(
  'finishes',
  `
if redis.call('HGET', KEYS[1], 'state') ~= 'sending' then return false end
redis.call('HSET', KEYS[1], 'stepsClosed', 1)
return redis.call('HGET', KEYS[1], 'steps')`,
);

/** `keyOf` names a call's record. */
export function journalOf(link: RedisLink, keyOf: (call: StepsOf) => string): StepJournal {
  return {
    note: async (call, attempt, steps) =>
      (await link.eval<number>(NOTE, [keyOf(call)], [attempt, JSON.stringify(steps)])) === 1,
    async close(call) {
      const noted = await link.eval<string | null>(CLOSE, [keyOf(call)], []);
      return noted === null ? undefined : Step.array().parse(JSON.parse(noted));
    },
  };
}
