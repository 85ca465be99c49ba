import { once } from 'node:events';
import { Redis, type RedisOptions } from 'ioredis';
import { within } from '#libs/async';
import { type Logger, messageOf, NotReady } from '#libs/contracts';
import { Keyspace } from './keyspace.js';
import type { Script } from './script.js';

const OUTAGE_REPLY =
  /^(LOADING|OOM|READONLY|BUSY|MISCONF|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|NOREPLICAS|NOAUTH|UNBLOCKED)\b/;

const OPTIONS = {
  // Callers decide what an outage means, so nothing waits or is retried behind their backs.
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  socketTimeout: 10_000,
  retryStrategy: (tries) => Math.min(tries * 50, 500),
} satisfies RedisOptions;

type ScriptCommands = Partial<Record<string, (...args: (string | number)[]) => Promise<unknown>>>;

/** One connection to Redis that reconnects by itself, and reports an outage as `NotReady`. */
export class RedisLink {
  readonly keys: Keyspace;
  private readonly client: Redis;

  constructor(
    private readonly settings: { url: string; prefix: string; log: Logger },
    role: 'commands' | 'waiting' = 'commands',
  ) {
    this.keys = new Keyspace(settings.prefix);
    // Commands of one turn share a write, and so one fsync in Redis.
    this.client = new Redis(settings.url, { ...OPTIONS, enableAutoPipelining: role === 'commands' });
    let reported = role !== 'commands';
    this.client.on('error', (error) => {
      if (!reported) settings.log.warn({ cause: messageOf(error) }, 'Redis is unreachable');
      reported = true;
    });
    if (role === 'commands') this.client.on('ready', () => (reported = false));
  }

  /** Another connection, for a blocking read or a subscription. */
  forWaiting(): RedisLink {
    return new RedisLink(this.settings, 'waiting');
  }

  get url(): string {
    return this.settings.url;
  }

  get connected(): boolean {
    return this.client.status === 'ready';
  }

  /** Waits for the first connection, or its failure. A service starts either way, and reports readiness. */
  async settled(): Promise<void> {
    if (!this.connected) await within(2000, once(this.client, 'ready')).catch(() => undefined);
  }

  async run<T>(command: (client: Redis) => Promise<T>): Promise<T> {
    try {
      return await command(this.client);
    } catch (error) {
      const answered = error instanceof Error && error.name === 'ReplyError';
      // A reply error carries its command, and with it a caller's arguments.
      const cause = new Error(messageOf(error));
      throw answered && !OUTAGE_REPLY.test(cause.message)
        ? cause
        : new NotReady('Redis cannot answer', cause);
    }
  }

  eval<T>(script: Script, keys: string[], args: (string | number)[]): Promise<T> {
    const commands = this.client as unknown as ScriptCommands;
    if (!commands[script.name]) this.client.defineCommand(script.name, { lua: script.source });
    return this.run(() => commands[script.name]?.(keys.length, ...keys, ...args) as Promise<T>);
  }

  /** Listens to `channels`, again after each reconnection. `listener` is then called with no message. */
  subscribe(channels: string[], listener: (message?: string) => void): void {
    this.client.on('message', (_channel, message) => listener(message));
    this.client.on(
      'ready',
      () =>
        void this.client.subscribe(...channels).then(
          () => listener(),
          () => undefined,
        ),
    );
  }

  close(): void {
    this.client.disconnect();
  }
}
