import { Cluster, Command, type Redis, type RedisOptions } from 'ioredis';
import { PIPELINING } from './batches.js';
import { within } from '#libs/async';
import type { HostPort } from './address.js';

const REFRESH_AFTER_MS = 250;
const REFRESH_TIMEOUT_MS = 3000;
// Enough to meet every slot.
const TAGS_TRIED_MAX = 500_000;

export const backOff = (tries: number): number => Math.min(tries * 50, 500);

interface Listeners {
  onReady(): void;
  onFault(error: unknown, node?: string): void;
}

/** A Redis Cluster's client, with a connection kept open to each master. */
export class ClusterMap {
  readonly client: Cluster;
  private masterNames = new Set<string>();
  private refreshing?: NodeJS.Timeout;
  private closed = false;

  constructor(seeds: HostPort[], redisOptions: RedisOptions, listeners: Listeners) {
    this.client = new Cluster(seeds, {
      redisOptions,
      ...PIPELINING,
      enableOfflineQueue: false,
      enableReadyCheck: false,
      // A redirected command has not run. One whose connection closed may have, so its caller must hear.
      retryDelayOnFailover: 0,
      retryDelayOnClusterDown: 0,
      clusterRetryStrategy: backOff,
      slotsRefreshTimeout: REFRESH_TIMEOUT_MS,
      // A certificate is for the name, and not for what it resolves to.
      dnsLookup: (host, found) => found(null, host),
    });
    const announce = (): void => {
      if (this.connected) listeners.onReady();
    };
    this.client
      .on('ready', announce)
      .on('refresh', () => {
        this.connectMasters();
        announce();
      })
      .on('+node', (node: Redis) => node.on('ready', announce))
      .on('-node', () => this.refreshSoon())
      .on('node error', (error, node: string) => listeners.onFault(error, node))
      .on('error', () => undefined)
      .on('reconnecting', () => listeners.onFault(new Error('no node of the Cluster serves any slot')));
  }

  /** Whether every master answers. */
  get connected(): boolean {
    return this.masterNames.size > 0 && [...this.masterNames].every((name) => this.isUp(name));
  }

  reaches(key: string): boolean {
    return this.isUp(this.masterNameOf(key));
  }

  /** The least number for each master whose key, as `keyOf` makes it, that master holds. */
  oneForEachMaster(keyOf: (number: number) => string): number[] {
    const [left, found] = [new Set(this.masterNames), [] as number[]];
    for (let number = 0; left.size > 0 && number < TAGS_TRIED_MAX; number++)
      if (left.delete(this.masterNameOf(keyOf(number)) ?? '')) found.push(number);
    return found;
  }

  masters(): Redis[] {
    return this.client.nodes('master');
  }

  /** The master that holds `key`. With `afresh`, the Cluster is asked first. */
  async locate(key: string, afresh: boolean): Promise<HostPort | undefined> {
    if (afresh) await within(REFRESH_TIMEOUT_MS, this.refresh());
    const [, host, port] = /^(.+):(\d+)$/.exec(this.masterNameOf(key) ?? '') ?? [];
    return host === undefined ? undefined : { host, port: Number(port) };
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.refreshing);
    this.client.disconnect();
  }

  private masterNameOf(key: string): string | undefined {
    return this.client.slots[new Command('get', [key]).getSlot()]?.[0];
  }

  private isUp(name: string | undefined): boolean {
    const isIt = ({ status, options }: Redis): boolean =>
      status === 'ready' && `${options.host}:${options.port}` === name;
    return this.client.status === 'ready' && this.masters().some(isIt);
  }

  private connectMasters(): void {
    this.masterNames = new Set(this.client.slots.flatMap(([master]) => master ?? []));
    for (const node of this.masters()) if (node.status === 'wait') node.connect().catch(() => undefined);
  }

  // The client forgets a node that it has lost. This brings it back, or finds the one that took its place.
  private refreshSoon(): void {
    if (this.closed) return;
    this.refreshing ??= setTimeout(() => {
      this.refreshing = undefined;
      void this.refresh().then(() => this.connected || this.client.status !== 'ready' || this.refreshSoon());
    }, REFRESH_AFTER_MS);
  }

  private refresh(): Promise<void> {
    const { client } = this;
    if (client.status !== 'ready') return Promise.resolve();
    return new Promise((resolve) =>
      client.refreshSlotsCache((error) => {
        // Every address that it knew may have changed, so it starts again from the URL's.
        if (error && client.status === 'ready') client.disconnect(true);
        resolve();
      }),
    );
  }
}
