import { pause } from '#libs/async';
import { type Actor, type Home, Refusal, sponsorOf } from '#libs/contracts';

/** Under the minute after which MCP clients and most proxies give up. */
export const WAIT_MS_MAX = 50_000;

const FIRST_PAUSE_MS = 25;
const PAUSE_MS_MAX = 500;
/** However many wait, together they look about this often. Tool calls use the same stores. */
const LOOKS_PER_SECOND = 200;
const AGENT_SHARE = 1 / 4;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Reads `?wait=`. */
export function waitMsOf(written: unknown = '0'): number {
  const [, count, unit = 's'] =
    (typeof written === 'string' && /^(\d+(?:\.\d+)?)(ms|[smhd])?$/.exec(written)) || [];
  if (count === undefined)
    throw new Refusal(
      'invalid_request',
      '"wait" must be a number of seconds, or have a unit, as in 500ms or 30s.',
    );
  return Math.min(Number(count) * (UNIT_MS[unit] ?? 0), WAIT_MS_MAX);
}

export interface Waiter {
  key: Home & Actor;
  /** A signal that aborts when the caller hangs up. */
  hangUp(): AbortSignal;
}

/** The requests that one edge replica is holding open. */
export class Waits {
  private readonly open = new Set<AbortController>();
  private readonly countByAgent = new Map<string, number>();
  private draining = false;

  constructor(private readonly countMax: number) {}

  get count(): number {
    return this.open.size;
  }

  /** Looks until `isSettled`, the time is up, the caller has gone or edge drains. Gives the last that it saw. */
  async until<T>(
    waiter: Waiter,
    waitMs: number,
    look: () => Promise<T>,
    isSettled: (seen: T) => boolean,
  ): Promise<T> {
    const endsAt = performance.now() + Math.min(waitMs, WAIT_MS_MAX);
    let seen = await look();
    if (isSettled(seen) || performance.now() >= endsAt || this.draining) return seen;

    const { signal, leave } = this.enter(waiter);
    try {
      for (let backOffMs = FIRST_PAUSE_MS; !isSettled(seen) && performance.now() < endsAt; backOffMs *= 2) {
        const pauseMs = Math.max(Math.min(backOffMs, PAUSE_MS_MAX), (this.count * 1000) / LOOKS_PER_SECOND);
        await pause(Math.ceil(Math.max(Math.min(pauseMs, endsAt - performance.now()), 1)), signal);
        if (signal.aborted) break;
        seen = await look();
      }
      return seen;
    } finally {
      leave();
    }
  }

  /** Ends every wait, and begins no other. */
  drain(): void {
    this.draining = true;
    for (const wait of this.open) wait.abort();
  }

  private enter(waiter: Waiter): { signal: AbortSignal; leave: () => void } {
    const agent = `${waiter.key.workspace}/${sponsorOf(waiter.key)}`;
    const more = { retryAfterMs: 1000 };
    if ((this.countByAgent.get(agent) ?? 0) >= this.countMax * AGENT_SHARE)
      throw new Refusal(
        'rate_limited',
        'You have too many waits open. Ask again shortly, or without waiting.',
        more,
      );
    if (this.count >= this.countMax)
      throw new Refusal(
        'overloaded',
        'Too many callers are waiting. Ask again shortly, or without waiting.',
        more,
      );
    const wait = new AbortController();
    this.open.add(wait);
    this.tally(agent, 1);
    return {
      signal: AbortSignal.any([wait.signal, waiter.hangUp()]),
      leave: () => {
        this.open.delete(wait);
        this.tally(agent, -1);
      },
    };
  }

  private tally(agent: string, change: number): void {
    const count = (this.countByAgent.get(agent) ?? 0) + change;
    if (count === 0) this.countByAgent.delete(agent);
    else this.countByAgent.set(agent, count);
  }
}
