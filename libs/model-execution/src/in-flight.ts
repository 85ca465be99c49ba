import { setMaxListeners } from 'node:events';
import { within } from '#libs/async';
import type { Home, ModelPermit, Reservations } from '#libs/contracts';
import { GaveUp } from '#libs/egress';
import type { Flow } from '#libs/flow';
import type { Span } from '#libs/tracing';

// Each bound is below the next, so a slow provider fills neither its workspace nor the replica.
const PROVIDER_CALLS_MAX = 2048;
const WORKSPACE_CALLS_MAX = 4096;
const REPLICA_CALLS_MAX = 8192;
const CALL_MS_MAX = 60 * 60_000;
const LAST_SETTLEMENTS_MS = 2000;

/** One permit, from its start until it is settled. */
export interface Attempt {
  home: Home;
  permit: ModelPermit;
  startedAt: number;
  shares?: string[];
  flow?: Flow;
  span?: Span;
}

/** The permits that this replica has started. It keeps their leases, and bounds their number and their length. */
export class InFlight {
  private readonly attempts = new Set<Attempt>();
  private readonly counts = new Map<string, number>();
  private readonly stopping = new AbortController();
  private onEmpty?: () => void;

  constructor(
    private readonly reservationsOf: (partition: number) => Reservations,
    readonly leaseMs: number,
  ) {
    setMaxListeners(0, this.stopped);
  }

  get size(): number {
    return this.attempts.size;
  }

  /** Aborts once there is no more time to settle. */
  get stopped(): AbortSignal {
    return this.stopping.signal;
  }

  add(home: Home, permit: ModelPermit): Attempt {
    const attempt = { home, permit, startedAt: performance.now() };
    this.attempts.add(attempt);
    return attempt;
  }

  /** Counts the attempt against its provider and workspace. False where either has its share already. */
  takeRoom(attempt: Attempt, provider: string): boolean {
    const { workspace } = attempt.home;
    attempt.shares = [workspace, `${workspace} ${provider}`];
    const [ofWorkspace = 0, ofProvider = 0] = attempt.shares.map((share) => this.count(share, 1));
    return (
      ofProvider <= PROVIDER_CALLS_MAX && ofWorkspace <= WORKSPACE_CALLS_MAX && this.size <= REPLICA_CALLS_MAX
    );
  }

  remove(attempt: Attempt): void {
    this.attempts.delete(attempt);
    for (const share of attempt.shares ?? []) this.count(share, -1);
    if (this.size === 0) this.onEmpty?.();
  }

  async renew(): Promise<void> {
    const permits = new Map<number, ModelPermit[]>();
    for (const { home, permit, startedAt, flow } of this.attempts) {
      if (performance.now() - startedAt > CALL_MS_MAX) flow?.abort(new GaveUp('the call took over an hour'));
      if (!permits.get(home.partition)?.push(permit)) permits.set(home.partition, [permit]);
    }
    for (const [partition, ids] of permits) await this.reservationsOf(partition).renew(ids, this.leaseMs);
  }

  cutShort(): void {
    for (const { flow } of this.attempts) flow?.abort(new GaveUp('the gateway was stopping'));
  }

  /** Gives the last settlements a moment. Any that miss it are charged in full when their lease lapses. */
  async stop(): Promise<void> {
    this.cutShort();
    if (this.size > 0)
      await within(LAST_SETTLEMENTS_MS, new Promise<void>((resolve) => (this.onEmpty = resolve)));
    this.stopping.abort();
  }

  private count(share: string, change: number): number {
    const count = (this.counts.get(share) ?? 0) + change;
    if (count === 0) this.counts.delete(share);
    else this.counts.set(share, count);
    return count;
  }
}
