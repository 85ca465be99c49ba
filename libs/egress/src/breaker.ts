const FAILURES_TO_OPEN = 5;
const OPEN_MS = 30_000;
const IDLE_MS = 5 * 60_000;

/** `neither` is for a call that told us nothing about the vendor's health. */
export type Health = 'well' | 'failing' | 'neither';

export type Passage = { kind: 'pass'; report(health: Health): void } | { kind: 'open'; retryAfterMs: number };

/** Five failures in a row open it for 30 s. Then one probe decides, and other calls are refused meanwhile. */
export class Breaker {
  private failures = 0;
  private openUntil?: number;
  private probing = false;

  constructor(private readonly now: () => number = () => performance.now()) {}

  get isOpen(): boolean {
    return this.openUntil !== undefined;
  }

  /** Open, and not just for want of a call to probe with: nothing closes one that nobody calls. */
  get isOpenAndInUse(): boolean {
    return this.openUntil !== undefined && (this.probing || this.now() < this.openUntil + IDLE_MS);
  }

  /** A call that passes must report, once. */
  enter(): Passage {
    if (this.openUntil === undefined) return { kind: 'pass', report: (health) => this.count(health) };
    const waitMs = this.openUntil - this.now();
    if (waitMs > 0 || this.probing) return { kind: 'open', retryAfterMs: Math.ceil(Math.max(waitMs, 1000)) };
    this.probing = true;
    return { kind: 'pass', report: (health) => this.settleProbe(health) };
  }

  private count(health: Health): void {
    // A call that set out before the breaker opened has no say once it has.
    if (this.isOpen || health === 'neither') return;
    this.failures = health === 'well' ? 0 : this.failures + 1;
    if (this.failures >= FAILURES_TO_OPEN) this.openUntil = this.now() + OPEN_MS;
  }

  private settleProbe(health: Health): void {
    this.probing = false;
    if (health === 'neither') return;
    this.failures = 0;
    this.openUntil = health === 'well' ? undefined : this.now() + OPEN_MS;
  }
}
