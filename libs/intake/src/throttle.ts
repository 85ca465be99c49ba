import { Refusal } from '#libs/contracts';

const UNIT_BYTES = 16 * 1024;
const BURST_MS = 2000;
const HELD_BYTES_MAX = 16 * 2 ** 20;
/** All senders together get this many times one sender's share. */
const SHARES = 4;

interface Share {
  size: number;
  /** When all that it has taken will have been paid for. */
  paidAt: number;
  heldBytes: number;
}

export interface Passage {
  /** Pays for a body that has been read. It throws if the share has run out. */
  carry(bytes: number): void;
  leave(): void;
}

/**
 * Bounds the rate and the memory of requests that come with no key. A request counts once, and once more
 * for each 16 KiB of its body. Senders are never forgotten, so their names must come from a bounded set.
 */
export class Throttle {
  private readonly all: Share = { size: SHARES, paidAt: -Infinity, heldBytes: 0 };
  private readonly senders = new Map<string, Share>();

  constructor(
    private readonly perSecond: number,
    private readonly now = () => performance.now(),
  ) {}

  /** Makes room for a body of up to `bytesMax` before any of it is read, or throws. */
  enter(sender: string, bytesMax: number): Passage {
    const own = this.senders.get(sender) ?? { size: 1, paidAt: -Infinity, heldBytes: 0 };
    this.senders.set(sender, own);
    const shares = [own, this.all];
    const held = Math.max(bytesMax, UNIT_BYTES);
    if (shares.some(({ size, heldBytes }) => heldBytes + held > size * HELD_BYTES_MAX)) throw tooMany(1000);
    this.pay(shares, 1);
    for (const share of shares) share.heldBytes += held;
    return {
      carry: (bytes) => {
        if (bytes >= UNIT_BYTES) this.pay(shares, Math.floor(bytes / UNIT_BYTES), 1);
      },
      leave() {
        for (const share of shares) share.heldBytes -= held;
      },
    };
  }

  // A share may go into debt, or a body larger than a burst could never pass.
  private pay(shares: Share[], units: number, unitsPaid = 0): void {
    const now = this.now();
    const unitMs = 1000 / this.perSecond;
    const overMs = Math.max(...shares.map(({ paidAt }) => paidAt - now - BURST_MS - unitsPaid * unitMs));
    if (overMs >= 0) throw tooMany(Math.floor(overMs) + 1);
    for (const share of shares) share.paidAt = Math.max(share.paidAt, now) + (units * unitMs) / share.size;
  }
}

function tooMany(retryAfterMs: number): Refusal {
  return new Refusal('rate_limited', 'Too many webhooks are arriving. Send this one again later.', {
    retryAfterMs,
  });
}
