import { NotReady, Refusal } from '#libs/contracts';

const KEY_SHARE = 1 / 16;

export interface Seat {
  /** Aborts once the seat is left, or edge drains. */
  signal: AbortSignal;
  leave(): void;
}

/** The listening streams that one edge replica holds open. */
export class Seats {
  private readonly byKey = new Map<string, Set<Seat>>();
  private taken = 0;
  private draining = false;

  constructor(private readonly countMax: number) {}

  get count(): number {
    return this.taken;
  }

  take(keyId: string): Seat {
    const own = this.byKey.get(keyId) ?? new Set();
    const more = { retryAfterMs: 5000 };
    if (this.draining) throw new NotReady('this replica is stopping');
    if (own.size >= this.countMax * KEY_SHARE)
      throw new Refusal('rate_limited', 'This key has too many streams open. Close one first.', more);
    if (this.taken >= this.countMax)
      throw new Refusal('overloaded', 'Too many clients are listening. Try again shortly.', more);
    const left = new AbortController();
    const seat = {
      signal: left.signal,
      leave: () => {
        if (!own.delete(seat)) return;
        if (own.size === 0) this.byKey.delete(keyId);
        this.taken--;
        left.abort();
      },
    };
    this.byKey.set(keyId, own.add(seat));
    this.taken++;
    return seat;
  }

  /** Ends every stream, and begins no other. */
  drain(): void {
    this.draining = true;
    for (const own of this.byKey.values()) for (const seat of own) seat.leave();
  }
}
