import { setMaxListeners } from 'node:events';
import { pause, repeat, type Repeating, untilReady, within } from '#libs/async';
import { type Logger, NotReady } from '#libs/contracts';
import type { StreamEntry } from './entry.js';
import { type Attempt, type Group, isNoGroup } from './group.js';

const READ_COUNT_MAX = 128;
const READ_BLOCK_MS = 250;
// An acknowledgement costs Redis an fsync, which should not stand in the way of the call's next hop.
const ACKNOWLEDGE_AFTER_MS = 20;
// Lua unpacks no more than 8,000 values.
const ACKNOWLEDGE_COUNT_MAX = 4096;
const LAST_STEP_MS = 500;

/** What a handler knows of the entry that it was given. */
export interface Delivery {
  partition: number;
  /** Aborts when the drain's time is up. */
  signal: AbortSignal;
}

export interface ConsumerOptions {
  concurrency: number;
  leaseMs: number;
  /** `Infinity` for a stream whose entries are never dead-lettered. */
  attemptsMax: number;
  handle(entry: StreamEntry, signal: AbortSignal): Promise<void>;
  /** Runs before an entry is dead-lettered. */
  giveUp(entry: StreamEntry, signal: AbortSignal): Promise<void>;
  /** What the log says of an entry that has failed. */
  idsOf?(entry: StreamEntry): object;
  log: Logger;
}

/** Works through one stream, delivering each entry at least once. */
export class Consumer {
  private readonly held = new Map<string, { since: number; done: Promise<void> }>();
  private readonly finished = new Set<string>();
  private readonly stopping = new AbortController();
  private readonly overdue = new AbortController();
  private acknowledging?: NodeJS.Timeout;
  private onRoom?: () => void;
  private reading?: Promise<void>;
  private chores: Repeating[] = [];

  constructor(
    private readonly group: Group,
    private readonly options: ConsumerOptions,
  ) {
    setMaxListeners(0, this.overdue.signal);
  }

  async start(): Promise<void> {
    await this.group.connected();
    this.reading = this.readUntilStopped();
    const everyMs = Math.min(this.options.leaseMs / 4, 1000);
    const onError = (error: unknown): void => this.report(error);
    this.chores = [
      repeat(everyMs, () => this.renew(everyMs), onError),
      repeat(everyMs, () => this.group.trim(), onError),
      repeat(60_000, () => this.group.forgetDeadConsumers(), onError),
    ];
  }

  /** Takes nothing new, and gives the work in hand `drainMs` to end. What is left goes to another consumer. */
  async stop(drainMs: number): Promise<void> {
    this.stopping.abort();
    this.onRoom?.();
    const idle = async (): Promise<unknown> => {
      await this.reading;
      return Promise.all([...this.held.values()].map(({ done }) => done));
    };
    await within(drainMs, idle());
    this.overdue.abort();
    await within(LAST_STEP_MS, Promise.all([idle(), ...this.chores.map((chore) => chore.stop())]));
    clearTimeout(this.acknowledging);
    // Apart from the wait above: a handler that never ends must not cost the others their acknowledgement.
    await within(LAST_STEP_MS, this.acknowledge());
    this.group.close();
  }

  private async readUntilStopped(): Promise<void> {
    const { concurrency, leaseMs } = this.options;
    const isMine = (entryId: string): boolean => this.held.has(entryId) || this.finished.has(entryId);
    let reclaimAt = 0;
    let reclaimed = false;
    while (!this.stopping.signal.aborted) {
      const room = Math.min(concurrency - this.held.size, READ_COUNT_MAX);
      if (room === 0) {
        await new Promise<void>((resolve) => (this.onRoom = resolve));
        continue;
      }
      // However slow a reclaim was, a read follows it, unless it left lapsed entries behind.
      const reclaiming: boolean = !reclaimed && performance.now() >= reclaimAt;
      reclaimed = reclaiming;
      if (reclaiming) reclaimAt = performance.now() + Math.min(leaseMs / 4, 1000);
      try {
        const entries = await (reclaiming
          ? this.group.reclaim(leaseMs, room, isMine)
          : this.group.read(room, READ_BLOCK_MS));
        if (reclaiming && entries.length === room) [reclaimAt, reclaimed] = [0, false];
        for (const entry of entries) this.take(entry);
      } catch (error) {
        if (isNoGroup(error)) continue;
        // Nobody could renew during an outage, so live consumers get a whole lease in which to do so.
        if (error instanceof NotReady) reclaimAt = performance.now() + leaseMs;
        this.report(error);
        await pause(100, this.stopping.signal);
      }
    }
  }

  private take(entry: Attempt): void {
    const done = this.work(entry)
      .catch((error: unknown) => this.report(error))
      .finally(() => {
        this.held.delete(entry.entryId);
        this.onRoom?.();
      });
    this.held.set(entry.entryId, { since: performance.now(), done });
  }

  private async work(entry: Attempt): Promise<void> {
    const { attemptsMax, leaseMs, log } = this.options;
    const { signal } = this.overdue;
    const { entryId, attempt } = entry;
    try {
      if (attempt > attemptsMax) {
        await untilReady(() => this.options.giveUp(entry, signal), signal);
        await this.group.bury(entry, `failed ${attemptsMax} times`);
        return;
      }
      await untilReady(() => this.options.handle(entry, signal), signal);
      this.finished.add(entryId);
      this.acknowledgeSoon();
    } catch (error) {
      // Neither an outage nor the end of a drain is the message's fault.
      if (error instanceof NotReady || signal.aborted)
        return this.group.release(entryId, leaseMs, attempt - 1);
      log.error(
        { err: error, entryId, attempt, ...this.options.idsOf?.(entry) },
        'handling a message failed',
      );
      // An entry that is never given up waits out its lease, so that it cannot spin.
      if (attempt <= attemptsMax && attemptsMax !== Infinity)
        await this.group.release(entryId, leaseMs, attempt);
    }
  }

  private acknowledgeSoon(): void {
    if (this.overdue.signal.aborted) return;
    this.acknowledging ??= setTimeout(() => void this.acknowledge(), ACKNOWLEDGE_AFTER_MS);
  }

  private async acknowledge(): Promise<void> {
    const entryIds = [...this.finished].slice(0, ACKNOWLEDGE_COUNT_MAX);
    try {
      if (entryIds.length > 0) await this.group.acknowledge(entryIds);
      for (const entryId of entryIds) this.finished.delete(entryId);
    } catch (error) {
      this.report(error);
    }
    this.acknowledging = undefined;
    if (this.finished.size > 0) this.acknowledgeSoon();
  }

  private async renew(olderThanMs: number): Promise<void> {
    const before = performance.now() - olderThanMs;
    const entryIds = [...this.held].filter(([, { since }]) => since < before).map(([entryId]) => entryId);
    if (entryIds.length > 0) await this.group.renew(entryIds);
  }

  // The link reports an outage once, which is enough, and the next read makes a lost group again.
  private report(error: unknown): void {
    if (!(error instanceof NotReady) && !isNoGroup(error))
      this.options.log.error({ err: error }, 'a stream command failed');
  }
}
