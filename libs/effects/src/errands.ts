import { evaluateCel } from '#libs/cel';
import type { ErrandPurpose, Reading, Receipt } from '#libs/contracts';
import { isAttestation } from '#libs/evidence';
import { isJsonObject, type JsonObject } from '#libs/json';
import type { Known } from './variables.js';
import { resendUntilOf, type Watched } from './watched.js';

const RESENDS_MAX = 5;
const FIRST_WAIT_MS = 250;
const WAIT_MS_MAX = 60 * 60_000;

/** What dispatch should do next about a call, and by when. `round` counts the errands that showed nothing. */
export function nextErrand(
  watched: Watched,
  receipt: Receipt,
  round: number,
  now: number,
): { purpose: ErrandPurpose; notAfter: number } | undefined {
  const { outcome, evidence, checkUntil, receivedAt, sentAt = receivedAt } = receipt;
  const notAfter = Date.parse(checkUntil ?? '');
  // What the response showed may still be contradicted by a read-back.
  const settled = evidence.some(
    ({ source, finding }) => finding === 'contradicts' || (finding === 'confirms' && source !== 'response'),
  );
  if (!(now < notAfter) || settled || evidence.some(isAttestation) || receipt.resolution) return undefined;
  const { readback, lookup } = watched.tool.effect ?? {};
  if (outcome === 'succeeded') return readback && { purpose: 'readback', notAfter };
  if (outcome !== 'unknown') return undefined;
  const resendUntil = Math.min(resendUntilOf(watched, Date.parse(receivedAt), Date.parse(sentAt)), notAfter);
  // An orphaned intent has no `sentAt`. It may never have passed the fence, and is not started now.
  if (receipt.sentAt !== undefined && round < RESENDS_MAX && now < resendUntil)
    return { purpose: 'resend', notAfter: resendUntil };
  return lookup && { purpose: 'lookup', notAfter };
}

/** Doubles with each round, but leaves time for a last try near the deadline. The vendor's own wish comes first. */
export function waitBefore(round: number, leftMs: number, retryAfterMs = 0): number {
  const backOffMs = Math.min(
    FIRST_WAIT_MS * 2 ** (round - 1),
    WAIT_MS_MAX,
    Math.max(leftMs * 0.9, FIRST_WAIT_MS),
  );
  return Math.max(Math.ceil(backOffMs), retryAfterMs);
}

/** Nothing if the expression fails, as when the response lacks the id that it reads. */
export function readingArgumentsOf({ args }: Reading, known: Known): JsonObject | undefined {
  const result = evaluateCel(args, known);
  return 'value' in result && isJsonObject(result.value) ? result.value : undefined;
}
