import { pause } from '#libs/async';
import { type Ending, NotReady } from '#libs/contracts';
import type { Exchange } from '#libs/egress';
import type { FencedCall } from './carrier.js';
import { endingOf } from './ending.js';
import { repeatableOf, type Route } from './request.js';
import { retryWaitMs } from './retry.js';

/** Left before the deadline, for the receipt to be committed. */
export const RECORDING_MS = 1000;
const TRY_MS_MIN = 2000;

export interface Sending extends Route, Omit<FencedCall, 'deps' | 'home' | 'credential' | 'cancelled'> {
  send: (timeoutMs: number) => Promise<Exchange>;
  /** For an upstream whose status does not tell how a call ended. */
  endingOf?: (exchange: Exchange, sentAt: number) => Ending;
}

/** Sends a call, and again while that is safe and may help. `exchange` is the last, and speaks for the vendor's health. */
export async function sendWithRetries(sending: Sending): Promise<{ ending: Ending; exchange: Exchange }> {
  const { connection, breaker, send } = sending;
  const sentAt = Date.now();
  const deadline = performance.now() + sending.leftMs - RECORDING_MS;
  let { timeoutMs } = connection;
  let ending: Ending | undefined;
  for (let tries = 1, waitedMs = 0; ; tries++) {
    const startedAt = performance.now();
    const exchange = await send(timeoutMs);
    ending = weightier(
      ending,
      sending.endingOf?.(exchange, sentAt) ?? endingOf(sending, exchange, sentAt),
      sending,
    );
    const ended = { ending: tries > 1 ? { ...ending, tries, endedAt: Date.now() } : ending, exchange };

    const waitMs = retryWaitMs({ exchange, tries, waitedMs }, repeatableOf(sending));
    // A vendor that is this slow is not helped by more requests.
    const wasSlow = performance.now() - startedAt > timeoutMs * 0.9;
    if (waitMs === undefined || wasSlow || breaker.isOpen) return ended;
    timeoutMs = Math.min(timeoutMs, Math.floor(deadline - performance.now() - waitMs));
    if (timeoutMs < Math.min(connection.timeoutMs, TRY_MS_MIN) || !(await waited(waitMs, sending)))
      return ended;
    waitedMs += waitMs;
  }
}

/** A later try cannot undo what an earlier one may have done. */
function weightier(before: Ending | undefined, latest: Ending, { tool }: Route): Ending {
  if (!before || latest.outcome === 'succeeded') return latest;
  return latest.outcome === 'not_sent' || (before.outcome === 'unknown' && !tool.readOnly) ? before : latest;
}

async function waited(waitMs: number, { signal, mayGoOn }: Sending): Promise<boolean> {
  await pause(waitMs, signal);
  return !signal.aborted && (await mayGoOn().catch(falseInOutage));
}

/** Where Redis cannot say yes, the answer is no. */
export function falseInOutage(error: unknown): false {
  if (error instanceof NotReady) return false;
  throw error;
}
