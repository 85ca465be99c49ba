import { z } from 'zod';
import type { DeadLetter, DeadLetterDetail } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { type RawEntry, toEntry } from './entry.js';

const ID = /^p(\d{1,5})-(\d{1,15}-\d{1,15})$/;

const DROP = new Script('finishes', `return redis.call('XDEL', KEYS[1], ARGV[1])`);

// A message may be dead because it is malformed, so each field stands alone.
const text = z.string().max(256).optional().catch(undefined);
const About = z.object({
  kind: text,
  workspace: text,
  agent: text,
  tool: text,
  receiptId: text,
  traceparent: text,
});

/** The messages that consumers have given up, in every partition. */
export class DeadLetters {
  constructor(
    private readonly link: RedisLink,
    private readonly partitions: number[],
  ) {}

  /** The newest first, without their messages. */
  async list(limit: number): Promise<{ deadLetters: DeadLetter[]; total: number }> {
    let [deadLetters, total]: [DeadLetter[], number] = [[], 0];
    // One partition at a time, as each may hold 64 MB.
    for (const partition of this.partitions) {
      const key = this.keyOf(partition);
      const entries = await this.link.run((redis) => redis.xrevrange(key, '+', '-', 'COUNT', limit));
      total += await this.link.run((redis) => redis.xlen(key));
      deadLetters = [...deadLetters, ...entries.map((entry) => letterOf(partition, entry))]
        .sort((a, b) => b.at.localeCompare(a.at))
        .slice(0, limit);
    }
    return { deadLetters, total };
  }

  async find(id: string): Promise<DeadLetterDetail | undefined> {
    const place = this.placeOf(id);
    if (!place) return undefined;
    const { partition, at } = place;
    const [entry] = await this.link.run((redis) => redis.xrange(this.keyOf(partition), at, at));
    return entry && { ...letterOf(partition, entry), message: toEntry(entry).fields.m ?? '' };
  }

  /** Says whether there was one. */
  async drop(id: string): Promise<boolean> {
    const place = this.placeOf(id);
    return (
      place !== undefined && (await this.link.eval(DROP, [this.keyOf(place.partition)], [place.at])) === 1
    );
  }

  private keyOf(partition: number): string {
    return this.link.keys.stream(partition, 'dead');
  }

  private placeOf(id: string): { partition: number; at: string } | undefined {
    const [, partition, at] = ID.exec(id) ?? [];
    return at && this.partitions.includes(Number(partition))
      ? { partition: Number(partition), at }
      : undefined;
  }
}

function letterOf(partition: number, raw: RawEntry): DeadLetter {
  const { entryId: at, fields } = toEntry(raw);
  const { stream = '', entryId = '', reason = '', m = '' } = fields;
  return {
    id: `p${partition}-${at}`,
    at: new Date(parseInt(at)).toISOString(),
    partition,
    stream: stream.slice(stream.lastIndexOf(':') + 1),
    entryId,
    reason,
    ...aboutOf(m),
  };
}

function aboutOf(message: string): Partial<DeadLetter> {
  try {
    return About.parse(JSON.parse(message));
  } catch {
    return {};
  }
}
