import type { ApprovalEntry, Entry, Policy, Positioned, Receipt } from '#libs/contracts';
import type { Verified } from '#libs/ledger';
import type { Scope } from './bundle-format.js';

/** A later release may have written an entry of a kind that this one does not know. */
export interface Stamped<E extends Entry = Entry> extends Positioned<E> {
  at: string;
}

export interface AuditedCall {
  kind: 'call';
  receiptId: string;
  /** Missing where the ledger has heard of the call, but has neither its intent nor its outcome. */
  receipt?: Receipt;
  entries: Stamped[];
  /** JSON text that matches the receipt's digest, or else the entry that accounts for its absence. */
  arguments?: string;
  erasedBy?: Stamped;
  /** The decisions on this call, and on the held calls whose approval it spent. */
  approvals: Stamped<ApprovalEntry>[];
}

/** A part of a bundle that has been proven. */
export type Finding = AuditedCall | ({ kind: 'entry'; policies?: Policy[] } & Stamped);

export interface VerifiedBundle extends Verified {
  scope: Scope;
  /** The positions that the bundle holds with no gap. `end` is left out. */
  period?: { start: number; end: number };
  calls: number;
}
