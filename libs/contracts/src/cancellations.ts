import type { Id } from './ids.js';
import type { Home } from './keys.js';

export interface CancellationWatch {
  signal: AbortSignal;
  stop(): void;
}

/** Carries a caller's change of mind to whichever replica has its request or call in hand. */
export interface Cancellations {
  /** Closes the fence to a call. If it is past the fence, its watchers are told. */
  cancelCall(home: Home, receiptId: Id<'rcpt'>): Promise<void>;
  /** Begin before the fence, so that no cancellation falls between the two. */
  watchCall(home: Home, receiptId: Id<'rcpt'>): CancellationWatch;
  /** Tells whoever is watching now, unless its replica has two of that name. Nothing is stored, so a request that is never cancelled costs no write. */
  cancelRequest(home: Home, name: string): Promise<void>;
  watchRequest(home: Home, name: string): CancellationWatch;
}
