import { ClientProxy, type ReadPacket, type WritePacket } from '@nestjs/microservices';
import { lastValueFrom } from 'rxjs';
import { type Id, newId, NotReady, type QueryMessage, type StreamName } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { progressIdOf, ReplyReader } from './replies.js';

const STREAM_LENGTH_MAX = 10_000;
const REQUEST_TIMEOUT_MS = 5000;
// Dispatch may wait on KMS and on a vendor's token endpoint before it answers.
const VAULT_TIMEOUT_MS = 30_000;

// A full stream refuses. MAXLEN would cut entries that are still pending.
const APPEND = new Script(
  'admits',
  `
if redis.call('XLEN', KEYS[1]) >= tonumber(ARGV[1]) then return 0 end
redis.call('XADD', KEYS[1], '*', unpack(ARGV, 2))
return 1`,
);

/** The pattern that `emit` and `send` take. */
export interface Address {
  stream: StreamName;
  partition: number;
}

export interface ExpectedReply {
  /** The reply's JSON text, or `undefined` if none came in time. */
  message: Promise<string | undefined>;
  cancel(): void;
}

/** Writes to streams and, for the partitions it is given, hears replies on a stream of its own. */
export class StreamsClient extends ClientProxy {
  readonly replica: Id<'rep'> = newId('rep');
  private readonly waiting = new Map<string, (message?: string) => void>();
  private readonly following = new Map<string, (message: string) => void>();
  private readonly readers: ReplyReader[];
  private started?: Promise<unknown>;

  constructor(
    private readonly link: RedisLink,
    replyPartitions: number[] = [],
  ) {
    super();
    this.readers = replyPartitions.map(
      (partition) =>
        new ReplyReader(link, link.keys.replies(partition, this.replica), (id, message) =>
          (this.waiting.get(id) ?? this.following.get(id))?.(message),
        ),
    );
  }

  connect(): Promise<unknown> {
    return (this.started ??= Promise.all(this.readers.map((reader) => reader.start())));
  }

  async close(): Promise<void> {
    this.stopWaiting();
    await Promise.all(this.readers.map((reader) => reader.stop()));
  }

  /** Ends every wait as though its time had run out. */
  stopWaiting(): void {
    for (const settle of this.waiting.values()) settle();
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- Nest's signature
  unwrap<T>(): T {
    return this.link as T;
  }

  /** Starts to wait for the reply `id`. Call it before writing the request, or the reply may come first. */
  expect(id: string, timeoutMs: number, onProgress?: (message: string) => void): ExpectedReply {
    if (onProgress) this.following.set(progressIdOf(id), onProgress);
    const message = new Promise<string | undefined>((resolve) => {
      const settle = (text?: string): void => {
        clearTimeout(timer);
        this.waiting.delete(id);
        if (onProgress) this.following.delete(progressIdOf(id));
        resolve(text);
      };
      const timer = setTimeout(settle, timeoutMs);
      this.waiting.set(id, settle);
    });
    return { message, cancel: () => this.waiting.get(id)?.() };
  }

  /** Puts a question to receipts. `null` means that there is no such thing. */
  ask<T>(partition: number, query: QueryMessage): Promise<T | null> {
    return lastValueFrom(this.send<T | null>({ stream: 'queries', partition } satisfies Address, query));
  }

  protected publish(packet: ReadPacket, callback: (packet: WritePacket) => void): () => void {
    const id = newId('req');
    const { stream } = packet.pattern as Address;
    const expected = this.expect(id, stream === 'vault' ? VAULT_TIMEOUT_MS : REQUEST_TIMEOUT_MS);
    this.append(packet, 'id', id, 'replyTo', this.replica)
      .then(async () => {
        const text = await expected.message;
        if (text === undefined) throw new NotReady(`nothing answers on ${stream}`);
        callback({ response: JSON.parse(text) as unknown, isDisposed: true });
      })
      .catch((err: unknown) => callback({ err }));
    return () => expected.cancel();
  }

  protected async dispatchEvent<T>(packet: ReadPacket): Promise<T> {
    await this.append(packet);
    return undefined as T;
  }

  private async append(packet: ReadPacket, ...fields: string[]): Promise<void> {
    const { stream, partition } = packet.pattern as Address;
    const args = [STREAM_LENGTH_MAX, 'm', JSON.stringify(packet.data), ...fields];
    const added = await this.link.eval(APPEND, [this.link.keys.stream(partition, stream)], args);
    if (added === 0) throw new NotReady(`the ${stream} stream is full`);
  }
}
