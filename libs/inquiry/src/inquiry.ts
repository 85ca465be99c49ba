import { type Approvals, type KeyRecord, type QueryMessage, Refusal, type Ring } from '#libs/contracts';
import type { Waiter, Waits } from './waits.js';

export interface InquiryDeps {
  ringOf: (partition: number) => Ring;
  approvals: Pick<Approvals, 'find'>;
  replies: { ask<T>(partition: number, query: QueryMessage): Promise<T | null> };
  waits: Waits;
}

export interface Asker extends Waiter {
  key: KeyRecord;
}

/** Waits as `Waits.until` does. A key that was revoked or expired meanwhile is told nothing. */
export async function inquire<T>(
  deps: InquiryDeps,
  asker: Asker,
  waitMs: number,
  look: () => Promise<T>,
  isSettled: (seen: T) => boolean,
): Promise<T> {
  const seen = await deps.waits.until(asker, waitMs, look, isSettled);
  const { workspace, partition, id: keyId, expiresAt = Infinity, work } = asker.key;
  // A worker's token may have been renewed meanwhile.
  if (!work && expiresAt <= Date.now())
    throw new Refusal('unauthorized', 'This key or access token has expired.');
  if (waitMs > 0 && (await deps.ringOf(partition).isRevoked({ workspace, keyId, caseId: work?.caseId })))
    throw new Refusal('unauthorized', 'This key is unknown or revoked.');
  return seen;
}
