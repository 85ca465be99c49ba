import { pause, repeat, type Repeating } from '#libs/async';
import { type RedisLink, Script, type WaitingLink } from '#libs/redis';
import { entriesOf, entryIdAfter } from './entry.js';

/** Lua that defines `reply(stream, id, message)`. The stream of a replica that has gone expires. */
export const REPLY_LUA = `
local function reply(stream, id, message)
  redis.call('XADD', stream, '*', 'id', id, 'm', message)
  redis.call('PEXPIRE', stream, 60000)
end`;

const REPLY = new Script('finishes', `${REPLY_LUA}\nreply(KEYS[1], ARGV[1], ARGV[2])`);

// Unlike a reply, progress gives way when Redis is full or the reader has fallen behind.
const PROGRESS = new Script(
  'admits',
  `${REPLY_LUA}\nif redis.call('XLEN', KEYS[1]) < 20000 then reply(KEYS[1], ARGV[1], ARGV[2]) end`,
);

export function progressIdOf(id: string): string {
  return `${id}:progress`;
}

/** Sends word of the request `id` ahead of its reply. */
export async function sendProgress(
  link: RedisLink,
  stream: string,
  id: string,
  message: unknown,
): Promise<void> {
  await link.eval(PROGRESS, [stream], [progressIdOf(id), JSON.stringify(message)]);
}

export async function sendReply(
  link: RedisLink,
  stream: string,
  id: string,
  message: unknown,
): Promise<void> {
  await link.eval(REPLY, [stream], [id, JSON.stringify(message)]);
}

/** Reads one replica's reply stream in one partition. */
export class ReplyReader {
  private readonly reader: WaitingLink;
  private readonly stopping = new AbortController();
  private trimming?: Repeating;
  private lastRead = '0-0';
  private lastTrimmed = this.lastRead;

  constructor(
    private readonly link: RedisLink,
    private readonly stream: string,
    private readonly onReply: (id: string, message: string) => void,
  ) {
    this.reader = link.forWaiting(stream);
  }

  async start(): Promise<void> {
    await this.reader.settled();
    void this.readUntilStopped();
    // What one trim misses, the next takes.
    this.trimming = repeat(
      1000,
      () => this.trim(),
      () => undefined,
    );
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.reader.close();
    await this.trimming?.stop();
  }

  private async readUntilStopped(): Promise<void> {
    while (!this.stopping.signal.aborted) {
      try {
        const reply = await this.reader.run((redis) =>
          redis.xread('COUNT', 256, 'BLOCK', 1000, 'STREAMS', this.stream, this.lastRead),
        );
        for (const { entryId, fields } of entriesOf(reply)) {
          this.lastRead = entryId;
          if (fields.id && fields.m) this.onReply(fields.id, fields.m);
        }
      } catch {
        // The Redis that comes back may have an earlier clock, and so give smaller ids.
        this.lastRead = '0-0';
        await pause(100, this.stopping.signal);
      }
    }
  }

  private async trim(): Promise<void> {
    const upTo = this.lastRead;
    if (upTo === this.lastTrimmed) return;
    await this.link.run((redis) => redis.xtrim(this.stream, 'MINID', entryIdAfter(upTo)));
    this.lastTrimmed = upTo;
  }
}
