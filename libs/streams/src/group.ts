import { messageOf } from '#libs/contracts';
import { type RedisLink, Script, type WaitingLink } from '#libs/redis';
import { entriesOf, pairs, type RawEntry, type StreamEntry, toEntry } from './entry.js';

const DEAD_LETTERS_MAX = 1000;
const DEAD_LETTER_LENGTH_MAX = 64 * 1024;
const DEAD_LETTERS_KEPT_MS = 7 * 24 * 60 * 60_000;
const CONSUMER_FORGOTTEN_MS = 10 * 60_000;

// From 0, so that what was written before the group existed is still delivered.
const CREATE = new Script('finishes', `redis.call('XGROUP', 'CREATE', KEYS[1], ARGV[1], '0', 'MKSTREAM')`);

// Trimming stops at the oldest pending entry, so one slow message would keep all later ones in memory.
const ACKNOWLEDGE = new Script(
  'finishes',
  `
if redis.call('XACK', KEYS[1], unpack(ARGV)) > 0 and #redis.call('XINFO', 'GROUPS', KEYS[1]) == 1 then
  redis.call('XDEL', KEYS[1], unpack(ARGV, 2))
end`,
);

// Cuts only what every group has both read and acknowledged.
const TRIM = new Script(
  'finishes',
  `
if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
local keepMs, keepSeq
for _, flat in ipairs(redis.call('XINFO', 'GROUPS', KEYS[1])) do
  local group = {}
  for i = 1, #flat, 2 do group[flat[i]] = flat[i + 1] end
  local oldest = redis.call('XPENDING', KEYS[1], group['name'])[2]
  local ms, seq = string.match(oldest or group['last-delivered-id'], '(%d+)-(%d+)')
  ms, seq = tonumber(ms), tonumber(seq) + (oldest and 0 or 1)
  if not keepMs or ms < keepMs or (ms == keepMs and seq < keepSeq) then keepMs, keepSeq = ms, seq end
end
if not keepMs then return 0 end
return redis.call('XTRIM', KEYS[1], 'MINID', string.format('%.0f-%.0f', keepMs, keepSeq))`,
);

// Deleting a consumer drops its pending entries, so the check and the deletion are one step.
const FORGET = new Script(
  'finishes',
  `
if redis.call('XPENDING', KEYS[1], ARGV[1], '-', '+', 1, ARGV[2])[1] then return 0 end
return redis.call('XGROUP', 'DELCONSUMER', KEYS[1], ARGV[1], ARGV[2])`,
);

const BURY = new Script(
  'finishes',
  `
if redis.call('XACK', KEYS[1], ARGV[1], ARGV[2]) == 0 then return 0 end
if #redis.call('XINFO', 'GROUPS', KEYS[1]) == 1 then redis.call('XDEL', KEYS[1], ARGV[2]) end
redis.call('XADD', KEYS[2], 'MAXLEN', ARGV[3], '*', 'stream', KEYS[1], 'entryId', ARGV[2], 'reason', ARGV[4], 'm', ARGV[5])
redis.call('PEXPIRE', KEYS[2], ${DEAD_LETTERS_KEPT_MS})
return 1`,
);

export interface Attempt extends StreamEntry {
  /** 1 on first delivery. */
  attempt: number;
}

export function isNoGroup(error: unknown): boolean {
  return messageOf(error).startsWith('NOGROUP');
}

/** One consumer's commands on one consumer group. */
export class Group {
  private readonly reader: WaitingLink;

  constructor(
    private readonly link: RedisLink,
    private readonly names: { stream: string; dead: string; group: string; consumer: string },
  ) {
    this.reader = link.forWaiting(names.stream);
  }

  connected(): Promise<void> {
    return this.reader.settled();
  }

  async read(count: number, blockMs: number): Promise<Attempt[]> {
    const { stream, group, consumer } = this.names;
    try {
      const reply = await this.reader.run((redis) =>
        redis.xreadgroup('GROUP', group, consumer, 'COUNT', count, 'BLOCK', blockMs, 'STREAMS', stream, '>'),
      );
      return entriesOf(reply).map(({ entryId, fields }) => ({ entryId, fields, attempt: 1 }));
    } catch (error) {
      if (!isNoGroup(error)) throw error;
      await this.create();
      return [];
    }
  }

  /** Takes over entries whose lease has lapsed. */
  async reclaim(leaseMs: number, count: number, isMine: (entryId: string) => boolean): Promise<Attempt[]> {
    const { stream, group, consumer } = this.names;
    const idle = await this.link.run((redis) =>
      redis.xpending(stream, group, 'IDLE', leaseMs, '-', '+', count),
    );
    const lapsed = (idle as [string, string, number, number][]).filter(([entryId]) => !isMine(entryId));
    if (lapsed.length === 0) return [];
    const deliveries = new Map(lapsed.map(([entryId, , , delivered]) => [entryId, delivered]));
    const won = await this.link.run((redis) =>
      redis.xclaim(stream, group, consumer, leaseMs, ...deliveries.keys()),
    );
    return (won as RawEntry[]).map((raw) => ({
      ...toEntry(raw),
      attempt: (deliveries.get(raw[0]) ?? 0) + 1,
    }));
  }

  async renew(entryIds: string[]): Promise<void> {
    const { stream, group, consumer } = this.names;
    await this.link.run((redis) => redis.xclaim(stream, group, consumer, 0, ...entryIds, 'JUSTID'));
  }

  /** Ends the lease now, recording how many attempts have counted. */
  async release(entryId: string, leaseMs: number, attempts: number): Promise<void> {
    const { stream, group, consumer } = this.names;
    await this.link.run((redis) =>
      redis.xclaim(stream, group, consumer, 0, entryId, 'IDLE', leaseMs, 'RETRYCOUNT', attempts, 'JUSTID'),
    );
  }

  async acknowledge(entryIds: string[]): Promise<void> {
    await this.link.eval(ACKNOWLEDGE, [this.names.stream], [this.names.group, ...entryIds]);
  }

  /** Moves an entry to the dead-letter stream. */
  async bury({ entryId, fields }: StreamEntry, reason: string): Promise<void> {
    const { stream, dead, group } = this.names;
    const message = (fields.m ?? '').slice(0, DEAD_LETTER_LENGTH_MAX);
    await this.link.eval(BURY, [stream, dead], [group, entryId, DEAD_LETTERS_MAX, reason, message]);
  }

  async trim(): Promise<void> {
    await this.link.eval(TRIM, [this.names.stream], []);
  }

  async forgetDeadConsumers(): Promise<void> {
    const { stream, group } = this.names;
    const consumers = await this.link.run((redis) => redis.xinfo('CONSUMERS', stream, group));
    for (const { name, idle } of (consumers as (string | number)[][]).map(pairs)) {
      if (Number(idle) > CONSUMER_FORGOTTEN_MS) await this.link.eval(FORGET, [stream], [group, String(name)]);
    }
  }

  close(): void {
    this.reader.close();
  }

  private async create(): Promise<void> {
    try {
      await this.link.eval(CREATE, [this.names.stream], [this.names.group]);
    } catch (error) {
      if (!messageOf(error).startsWith('BUSYGROUP')) throw error;
    }
  }
}
