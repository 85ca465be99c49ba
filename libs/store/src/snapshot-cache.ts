import assert from 'node:assert/strict';
import { LRUCache } from 'lru-cache';
import { repeat, type Repeating } from '#libs/async';
import {
  type CompiledWorkspace,
  type Home,
  type Logger,
  NotReady,
  type Snapshot,
  type Snapshots,
} from '#libs/contracts';
import type { RedisLink } from '#libs/redis';
import { names } from './names.js';

const CONFIRM_EVERY_MS = 1000;
const UNCONFIRMED_MS_MAX = 30_000;

export interface SnapshotCacheOptions {
  link: RedisLink;
  partitions: number[];
  log: Logger;
  /** Runs once for each new snapshot, before any call sees it. */
  prepare?: (snapshot: Snapshot) => void;
  now?: () => number;
}

/** Keeps every workspace's current snapshot in memory. It hears of changes at once, and also polls. */
export class SnapshotCache implements Snapshots {
  private readonly heads = new Map<string, { snapshot: Snapshot; confirmedAt: number }>();
  private readonly recent = new LRUCache<string, Promise<Snapshot | undefined>>({
    max: 16,
    ttl: 120_000,
    ttlAutopurge: true,
  });
  private readonly now: () => number;
  private listener?: RedisLink;
  private polling?: Repeating;
  private confirmedAt = -Infinity;

  constructor(private readonly options: SnapshotCacheOptions) {
    this.now = options.now ?? (() => performance.now());
  }

  async start(): Promise<void> {
    const { link, partitions, log } = this.options;
    const onError = (error: unknown): void => {
      if (!(error instanceof NotReady)) log.error({ err: error }, 'loading snapshots failed');
    };
    this.listener = link.forWaiting();
    this.listener.subscribe(
      partitions.map((partition) => names.heads(link.keys, partition)),
      () => void this.confirmAll().catch(onError),
    );
    await this.confirmAll().catch(onError);
    this.polling = repeat(CONFIRM_EVERY_MS, () => this.confirmAll(), onError);
  }

  async stop(): Promise<void> {
    this.listener?.close();
    await this.polling?.stop();
  }

  /** Whether every partition has lately been found filled, and its snapshots loaded. */
  get ready(): boolean {
    return this.isFresh(this.confirmedAt);
  }

  async current(home: Home): Promise<Snapshot> {
    const head = this.heads.get(home.workspace);
    return head && this.isFresh(head.confirmedAt) ? head.snapshot : this.latest(home);
  }

  async latest(home: Home): Promise<Snapshot> {
    const { link } = this.options;
    const version = await link.run((redis) =>
      redis.hget(names.heads(link.keys, home.partition), home.workspace),
    );
    const snapshot = version === null ? undefined : await this.confirm(home, Number(version));
    if (!snapshot) throw new NotReady(`workspace ${home.workspace} is not loaded`);
    return snapshot;
  }

  async pinned(home: Home, version: number): Promise<Snapshot | undefined> {
    const head = this.heads.get(home.workspace)?.snapshot;
    if (head?.version === version) return head;
    const key = names.snapshot(this.options.link.keys, home, version);
    const loading = this.recent.get(key) ?? this.load(key, version);
    this.recent.set(key, loading, { noUpdateTTL: true });
    let snapshot: Snapshot | undefined;
    try {
      return (snapshot = await loading);
    } finally {
      if (!snapshot) this.recent.delete(key);
    }
  }

  private isFresh(confirmedAt: number): boolean {
    return this.now() - confirmedAt < UNCONFIRMED_MS_MAX;
  }

  private async confirmAll(): Promise<void> {
    const { link, partitions } = this.options;
    let filled = true;
    for (const partition of partitions) {
      filled &&= (await link.run((redis) => redis.exists(names.filled(link.keys, partition)))) === 1;
      const heads = await link.run((redis) => redis.hgetall(names.heads(link.keys, partition)));
      for (const [workspace, version] of Object.entries(heads))
        await this.confirm({ workspace, partition }, Number(version));
    }
    this.confirmedAt = filled ? this.now() : -Infinity;
  }

  private async confirm(home: Home, version: number): Promise<Snapshot | undefined> {
    const before = this.heads.get(home.workspace)?.snapshot;
    const snapshot = await this.pinned(home, version);
    const after = this.heads.get(home.workspace)?.snapshot;
    // A slow load must not undo a newer one that finished meanwhile.
    if (after && after !== before && after.version > version) return after;
    if (snapshot) this.heads.set(home.workspace, { snapshot, confirmedAt: this.now() });
    return snapshot;
  }

  private async load(key: string, version: number): Promise<Snapshot | undefined> {
    const body = await this.options.link.run((redis) => redis.get(key));
    if (body === null) return undefined;
    const snapshot = { ...(JSON.parse(body) as CompiledWorkspace), version };
    assert.equal(snapshot.format, 1, 'this snapshot was written by a later release');
    this.options.prepare?.(snapshot);
    return snapshot;
  }
}
