import type { Answer, Exchange, Repeatable } from '#libs/egress';

const TRIES_MAX = 3;
const FIRST_WAIT_MS = 200;
/** In all. The agent is told of a longer wait, and can do something else meanwhile. */
const WAITING_MS_MAX = 10_000;
/** A 500 is left out: it is seldom gone in a second, and vendors that take a key replay it. */
const PASSING_STATUSES = new Set([408, 429, 502, 503, 504]);

export interface Tried {
  exchange: Exchange;
  tries: number;
  waitedMs: number;
}

/** How long to wait before sending a call again, or undefined if that is unsafe or pointless. */
export function retryWaitMs(
  { exchange, tries, waitedMs }: Tried,
  repeatable: Repeatable,
  random = Math.random,
): number | undefined {
  if (tries >= TRIES_MAX || !isWorthRetrying(exchange, repeatable)) return undefined;
  const { retryAfterMs = 0, renewed }: Partial<Answer> = exchange.kind === 'answered' ? exchange : {};
  if (renewed) return tries === 1 ? 0 : undefined;
  const backOffMs = Math.ceil(FIRST_WAIT_MS * 2 ** (tries - 1) * (1 - random() / 2));
  const waitMs = Math.max(backOffMs, retryAfterMs);
  return waitedMs + waitMs <= WAITING_MS_MAX ? waitMs : undefined;
}

function isWorthRetrying(exchange: Exchange, repeatable: Repeatable): boolean {
  switch (exchange.kind) {
    case 'not_sent':
      return exchange.code === 'vendor_unreachable';
    // A keyed write may still be running at the vendor, so receipts sends it again later.
    case 'unknown':
      return repeatable === 'read';
    case 'answered': {
      const { status, renewed, shouldRetry } = exchange;
      if (repeatable === 'never' || status < 400) return false;
      return renewed ?? shouldRetry ?? (PASSING_STATUSES.has(status) || isThrottled(exchange));
    }
  }
}

/** GitHub answers a call that is past its rate limit with 403. */
export function isThrottled({ status, retryAfterMs }: Answer): boolean {
  return status === 403 && retryAfterMs !== undefined;
}
