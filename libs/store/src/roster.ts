import { z } from 'zod';
import { type RedisLink, Script } from '#libs/redis';

export const ROSTER_EVERY_MS = 5000;
const KEPT_MS = 3 * ROSTER_EVERY_MS;

const Reported = z.object({
  format: z.literal(1),
  service: z.string(),
  host: z.string(),
  version: z.string(),
  partitions: z.int(),
  /** By the replica's own clock. */
  at: z.int(),
});
type Reported = z.infer<typeof Reported>;

export interface RosterEntry extends Omit<Reported, 'format' | 'at'> {
  /** How far its clock was ahead of Redis's. Time that its report spent on the way counts as behind. */
  aheadMs: number;
}

// A value is Redis's time, a space, and the report.
const CURRENT = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local current, all = {}, redis.call('HGETALL', KEYS[1])
for i = 1, #all, 2 do
  if now - string.match(all[i + 1], '%d+') > ${KEPT_MS} then redis.call('HDEL', KEYS[1], all[i])
  else current[#current + 1] = all[i + 1] end
end`;
const READ = new Script('finishes', `${CURRENT}\nreturn current`);
const REPORT = new Script(
  'finishes',
  `${CURRENT}
redis.call('HSET', KEYS[1], ARGV[1], string.format('%.0f %s', now, ARGV[2]))
redis.call('PEXPIRE', KEYS[1], ${KEPT_MS})`,
);

/** The replicas that have been heard from lately. It is for people to read: no call depends on it. */
export class Roster {
  private readonly key: string;

  constructor(private readonly link: RedisLink) {
    this.key = link.keys.partition(0, 'roster');
  }

  async report(replica: string, facts: Omit<RosterEntry, 'aheadMs'>, at = Date.now()): Promise<void> {
    const reported: Reported = { format: 1, ...facts, at };
    await this.link.eval(REPORT, [this.key], [replica, JSON.stringify(reported)]);
  }

  async leave(replica: string): Promise<void> {
    await this.link.run((redis) => redis.hdel(this.key, replica));
  }

  async read(): Promise<RosterEntry[]> {
    return (await this.link.eval<string[]>(READ, [this.key], [])).flatMap((value) => {
      const { data } = Reported.safeParse(JSON.parse(value.slice(value.indexOf(' '))));
      if (!data) return [];
      const { service, host, version, partitions, at } = data;
      return { service, host, version, partitions, aheadMs: at - parseInt(value) };
    });
  }
}
