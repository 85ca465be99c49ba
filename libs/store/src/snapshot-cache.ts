import assert from 'node:assert/strict';
import { LRUCache } from 'lru-cache';
import { Batcher, repeat, type Repeating } from '#libs/async';
import {
  type CompiledWorkspace,
  type Home,
  type Logger,
  NotReady,
  type Snapshot,
  type Snapshots,
} from '#libs/contracts';
import type { RedisLink, WaitingLink } from '#libs/redis';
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

interface Head {
  home: Home;
  snapshot: Snapshot;
  confirmedAt: number;
  /** Which question to Redis gave this version. They are answered in order. */
  question: number;
}

/** Keeps every workspace's current snapshot in memory. It hears of changes at once, and also polls. */
export class SnapshotCache implements Snapshots {
  private readonly heads = new Map<string, Head>();
  private readonly filledBy = new Map<number, string | null>();
  private readonly recent = new LRUCache<string, Promise<Snapshot | undefined>>({
    max: 16,
    ttl: 120_000,
    ttlAutopurge: true,
  });
  private readonly now: () => number;
  private listener?: WaitingLink;
  private polling?: Repeating;
  private confirmedAt = -Infinity;
  private isWhole = false;
  private questions = 0;

  constructor(private readonly options: SnapshotCacheOptions) {
    this.now = options.now ?? (() => performance.now());
  }

  async start(): Promise<void> {
    const { link, partitions } = this.options;
    const onError = (error: unknown): void => this.report(error);
    // A burst of announcements shares one round.
    const rounds = new Batcher<void>(() => this.confirmAll().catch(onError), Infinity);
    this.listener = link.forWaiting(names.heads(link.keys, 0));
    this.listener.subscribe(
      partitions.map((partition) => names.heads(link.keys, partition)),
      () => void rounds.add(),
    );
    await rounds.add();
    this.polling = repeat(CONFIRM_EVERY_MS, () => rounds.add(), onError);
  }

  async stop(): Promise<void> {
    this.listener?.close();
    await this.polling?.stop();
  }

  /** Whether snapshots have lately been loaded: at first of every partition, and from then on of any. */
  get ready(): boolean {
    return this.isFresh(this.confirmedAt);
  }

  async current(home: Home): Promise<Snapshot> {
    const head = this.heads.get(home.workspace);
    return head && this.isFresh(head.confirmedAt) ? head.snapshot : this.latest(home);
  }

  async latest(home: Home): Promise<Snapshot> {
    const { link } = this.options;
    const question = ++this.questions;
    const version = await link.run((redis) =>
      redis.hget(names.heads(link.keys, home.partition), home.workspace),
    );
    const snapshot = version === null ? undefined : await this.confirm(home, Number(version), question);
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

  locate(workspace: string): { home: Home; snapshot: Snapshot } | undefined {
    const head = this.heads.get(workspace);
    if (!this.ready || !(head ?? this.isWhole)) throw new NotReady('its workspaces are not loaded');
    return head;
  }

  /** Every workspace, as last heard. */
  all(): { home: Home; snapshot: Snapshot }[] {
    return [...this.heads.values()];
  }

  private isFresh(confirmedAt: number): boolean {
    return this.now() - confirmedAt < UNCONFIRMED_MS_MAX;
  }

  private async confirmAll(): Promise<void> {
    const { link, partitions } = this.options;
    for (const partition of partitions) {
      await this.checkFilled(partition);
      const question = ++this.questions;
      const heads = await link.run((redis) => redis.hgetall(names.heads(link.keys, partition)));
      for (const [workspace, version] of Object.entries(heads)) {
        await this.confirm({ workspace, partition }, Number(version), question).catch((error: unknown) => {
          if (error instanceof NotReady) throw error;
          // One workspace's bad snapshot must not hold up the others.
          this.report(error, workspace);
        });
      }
    }
    const filled = partitions.filter((partition) => this.filledBy.get(partition)).length;
    this.isWhole = filled === partitions.length;
    // One partition that is being restored must not take the replica out of service for the others.
    this.confirmedAt = this.isWhole || (filled > 0 && this.ready) ? this.now() : -Infinity;
  }

  // Once Redis has lost its data, a version number may come back with other contents.
  private async checkFilled(partition: number): Promise<void> {
    const { link } = this.options;
    const installation = await link.run((redis) =>
      redis.hget(names.filled(link.keys, partition), 'installation'),
    );
    const before = this.filledBy.get(partition);
    this.filledBy.set(partition, installation);
    if (!before || before === installation) return;
    this.isWhole = false;
    for (const { home } of this.all()) if (home.partition === partition) this.heads.delete(home.workspace);
    this.recent.clear();
  }

  private async confirm(home: Home, version: number, question: number): Promise<Snapshot | undefined> {
    const snapshot = await this.pinned(home, version);
    // A slow load must not undo a later answer.
    if (snapshot && question > (this.heads.get(home.workspace)?.question ?? 0))
      this.heads.set(home.workspace, {
        home: { workspace: home.workspace, partition: home.partition },
        snapshot,
        confirmedAt: this.now(),
        question,
      });
    return snapshot;
  }

  private report(error: unknown, workspace?: string): void {
    if (!(error instanceof NotReady))
      this.options.log.error({ err: error, workspace }, 'loading snapshots failed');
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
