import { type EventEmitter, once } from 'node:events';
import { type Cluster, Redis, type RedisCommander } from 'ioredis';
import { within } from '#libs/async';
import { type Logger, messageOf } from '#libs/contracts';
import { Batches } from './batches.js';
import { errorOf } from './errors.js';
import { Keyspace } from './keyspace.js';
import { MARK, NOTHING, type Replicated, type ReplicatedScript, ReplicaWaiter } from './replication.js';
import type { Script } from './script.js';
import type { RedisAccess } from './settings.js';
import { type Connecting, IMPATIENT, isMisdirected, Topology } from './topology.js';

const SETTLE_MS = 2000;
// BullMQ blocks for up to 10 s at a time.
const LIBRARY_SILENCE_MS_MAX = 15_000;
const PING_EVERY_MS = 5000;
const CAUSES_REPORTED_MAX = 8;

/** On a Cluster, a command with no key goes to any one master, and all keys of a command need one hash tag. */
export type Commands = RedisCommander & Pick<Redis, 'pipeline' | 'multi'>;

type ScriptCommands = Partial<Record<string, (...args: (string | number)[]) => Promise<unknown>>>;

async function guarded<T>(command: () => Promise<T>): Promise<T> {
  try {
    return await command();
  } catch (error) {
    throw errorOf(error);
  }
}

/** The connections to a Redis or a Redis Cluster. They reconnect by themselves, and report an outage as `NotReady`. */
export class RedisLink {
  readonly keys: Keyspace;
  /** As `RedisAccess` has it. */
  readonly replicas?: number;
  private readonly topology: Topology;
  private readonly waiters = new Map<number, { link: WaitingLink; waiter: ReplicaWaiter }>();
  private readonly batches: Batches[] = [];
  private fault?: string;

  constructor({ log, ...access }: RedisAccess & { log?: Logger }) {
    this.keys = new Keyspace(access.prefix);
    this.replicas = access.replicas;
    const reported = new Set<string>();
    this.topology = new Topology(access)
      .on('fault', (cause) => {
        this.fault = cause;
        if (reported.has(cause) || reported.size >= CAUSES_REPORTED_MAX) return;
        reported.add(cause);
        log?.warn({ cause }, 'Redis is unreachable');
      })
      .on('ready', () => {
        this.fault = undefined;
        reported.clear();
      });
  }

  /** A connected link, or an error that says why there is none. A service uses `settled`, and waits. */
  static async open(access: RedisAccess, timeoutMs = 10_000): Promise<RedisLink> {
    const link = new RedisLink(access);
    await link.settled(timeoutMs);
    if (link.connected) return link;
    link.close();
    const isSecure = access.url.startsWith('rediss:');
    throw new Error(link.fault ?? `it does not answer${isSecure ? ', or does not use TLS' : ''}`);
  }

  /** Another connection, to the master that holds `key`, for a blocking read or a subscription. */
  forWaiting(key: string): WaitingLink {
    return new WaitingLink(this.topology.connectionFor(key));
  }

  /** Options for a library that makes its own connections, and uses only the keys of one partition. */
  connectionFor(partition: number): Connecting {
    return {
      ...this.topology.connectionFor(this.keys.partition(partition, '')),
      socketTimeout: LIBRARY_SILENCE_MS_MAX,
      // Reconnects, and sends the command again.
      reconnectOnError: (error) => isMisdirected(error) && 2,
    };
  }

  /** On a Cluster: to every master. */
  get connected(): boolean {
    return this.topology.connected;
  }

  /** Whether the master that holds `key` is connected. */
  reaches(key: string): boolean {
    return this.topology.reaches(key);
  }

  /** Waits for the first connection, or its failure. A service starts either way, and reports readiness. */
  async settled(timeoutMs = SETTLE_MS): Promise<void> {
    if (!this.connected) await firstOf(this.topology, ['ready', 'fault'], timeoutMs);
  }

  run<T>(command: (client: Commands) => Promise<T>): Promise<T> {
    return guarded(() => command(this.topology.client));
  }

  /** Runs `command` on each master, of which a Redis that is no Cluster has one. */
  onMasters<T>(command: (client: Commands, name: string) => Promise<T>): Promise<T[]> {
    return guarded(() => {
      if (!this.connected) throw new Error(this.fault ?? 'a master is not connected');
      return Promise.all(this.topology.masters().map(({ client, name }) => command(client, name)));
    });
  }

  eval<T>(script: Script, keys: string[], args: (string | number)[]): Promise<T> {
    const client: Redis | Cluster = this.topology.client;
    const commands = client as unknown as ScriptCommands;
    // The client picks a node's pipeline by the first argument, so that must be a key and not their count.
    const name = `lua${script.sha}_${keys.length}`;
    if (!commands[name]) client.defineCommand(name, { lua: script.source, numberOfKeys: keys.length });
    return this.run(() => commands[name]?.(...keys, ...args) as Promise<T>);
  }

  /**
   * For a script that every call runs: it shares one command with others of its kind in `partition`.
   * So it keeps no order with commands that are not awaited.
   */
  evalBatched<T>(partition: number, script: Script, keys: string[], args: (string | number)[]): Promise<T> {
    this.batches[partition] ??= new Batches((...batch) => this.evalBatch(...batch));
    return this.batches[partition].run(script, keys, args);
  }

  /** Runs `script` in `partition`, and waits until the replicas have what it wrote. */
  async evalReplicated<T>(
    partition: number,
    script: ReplicatedScript,
    keys: string[],
    args: (string | number)[],
  ): Promise<Replicated<T>> {
    if (!this.replicas) {
      const [reply, hasReplica] = await this.evalBatched<[T, number]>(partition, script, keys, args);
      if (this.replicas === 0 || !hasReplica) return { reply, confirmed: true, waitedMs: 0 };
    }
    return this.waiterOf(partition).run(script, keys, args);
  }

  /** Whether the replicas of every master have, or get in time, all that has been written. */
  async isReplicated(): Promise<boolean> {
    if (this.replicas === 0) return true;
    const markOf = (partition: number): string => this.keys.partition(partition, 'replicated');
    const answers = this.topology.spread(markOf).map(async (partition) => {
      const keys = [markOf(partition)];
      const isWatched = this.replicas ?? (await this.eval<[number, number]>(NOTHING, keys, []))[1];
      return !isWatched || (await this.waiterOf(partition).run(MARK, keys, [])).confirmed;
    });
    return (await Promise.all(answers)).every(Boolean);
  }

  close(): void {
    this.topology.close();
    for (const { link } of this.waiters.values()) link.close();
  }

  // Not by `eval`, which would define a command for each count of keys.
  private evalBatch({ sha, source }: Script, keys: string[], args: (string | number)[]): Promise<unknown[]> {
    return this.run((redis) =>
      redis.evalsha(sha, keys.length, ...keys, ...args).catch((error: unknown) => {
        if (!messageOf(error).startsWith('NOSCRIPT')) throw error;
        return redis.eval(source, keys.length, ...keys, ...args);
      }),
    ) as Promise<unknown[]>;
  }

  private waiterOf(partition: number): ReplicaWaiter {
    let known = this.waiters.get(partition);
    if (!known) {
      if (this.topology.closed) throw errorOf(new Error('the link is closed'));
      const link = this.forWaiting(this.keys.partition(partition, ''));
      const connection = (): Promise<Redis> => link.settled().then(() => link.client);
      known = { link, waiter: new ReplicaWaiter(connection, this.replicas ?? 1) };
      this.waiters.set(partition, known);
    }
    return known.waiter;
  }
}

/** A connection that may block. The link that made it reports an outage. */
export class WaitingLink {
  readonly client: Redis;
  private pinging?: NodeJS.Timeout;

  constructor({ url, ...options }: Connecting) {
    this.client = new Redis(url, { ...options, ...IMPATIENT }).on('error', () => undefined);
  }

  async settled(): Promise<void> {
    if (this.client.status !== 'ready') await firstOf(this.client, ['ready', 'close'], SETTLE_MS);
  }

  run<T>(command: (client: Commands) => Promise<T>): Promise<T> {
    return guarded(() => command(this.client));
  }

  /**
   * Listens to `channels`, again after each reconnection. `listener` is then called with no message.
   * A Cluster passes each message to all its nodes, so the channels may be of any partitions.
   */
  subscribe(channels: string[], listener: (message?: string) => void): void {
    // A subscriber asks nothing, so it would never learn that its connection has died.
    this.pinging = setInterval(() => void this.client.ping().catch(() => undefined), PING_EVERY_MS);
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
    clearInterval(this.pinging);
    this.client.disconnect();
  }
}

async function firstOf(emitter: EventEmitter, events: string[], timeoutMs: number): Promise<void> {
  const over = new AbortController();
  const first = Promise.race(events.map((event) => once(emitter, event, { signal: over.signal })));
  await within(timeoutMs, first).catch(() => undefined);
  over.abort();
}
