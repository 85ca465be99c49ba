import type { ApprovalDecision } from './approval-decision.js';
import type { ApprovalRule } from './approval-rule.js';
import type { Change } from './changes.js';
import type { Evidence, Resolution } from './effect.js';
import type { Id } from './ids.js';
import type { CallFacts, EndingFacts } from './receipt.js';
import type { SignedIn } from './sign-in.js';

interface EntryHead {
  format: 1;
  /** Derived from the message that carried it, so a redelivery is recognised. */
  entryId: string;
  workspace: string;
}

interface AboutCall extends EntryHead {
  receiptId: Id<'rcpt'>;
}

/** A destructive call is about to be sent. */
export interface IntentEntry extends AboutCall, CallFacts {
  kind: 'intent';
}

/** The one ending of a call. */
export interface OutcomeEntry extends AboutCall, CallFacts, EndingFacts {
  kind: 'outcome';
  /** On the held call that made a request for approval. */
  requested?: { rules: ApprovalRule[]; expiresAt: string };
}

/** The vendor answered after the call had been closed as `unknown`. */
export interface LateAnswerEntry extends AboutCall, EndingFacts {
  kind: 'late_answer';
}

export interface EvidenceEntry extends AboutCall, Evidence {
  kind: 'evidence';
}

/** The checks that were to last until `checkUntil` are over, and showed nothing. */
export interface ChecksEndedEntry extends AboutCall {
  kind: 'checks_ended';
  checkUntil: string;
  /** The requests that were made. */
  tries: number;
  reason: string;
}

export interface ResolutionEntry extends AboutCall, Resolution {
  kind: 'resolution';
}

/** A person approved or rejected the request that this held call made. */
export interface ApprovalEntry extends AboutCall, ApprovalDecision {
  kind: 'approval';
}

/** A later call, `callId`, was answered with this receipt. */
export interface ReplayEntry extends AboutCall {
  kind: 'replay';
  callId: Id<'rcpt'>;
  keyId: string;
  signedIn?: SignedIn;
  requestId: string;
  snapshotVersion: number;
  receivedAt: string;
}

/** The call's stored arguments and result were erased on request. */
export interface ErasureEntry extends AboutCall {
  kind: 'erasure';
  by: string;
  reason?: string;
}

/** Retention erased the stored arguments and results of every call that begins below position `below`. */
export interface ExpiryEntry extends EntryHead {
  kind: 'expiry';
  below: number;
  keptDays: number;
}

/** From here on, checkpoints are signed by the verifier key `to`. */
export interface RotationEntry extends EntryHead {
  kind: 'rotation';
  by: string;
  from: string;
  to: string;
  /** A note in which the old key vouches for the new. There is none if the old key was lost. */
  handover?: string;
}

export interface ChangeEntry extends EntryHead {
  kind: 'change';
  by: string;
  at: string;
  change: Change;
}

export type CallEntry =
  | IntentEntry
  | OutcomeEntry
  | LateAnswerEntry
  | EvidenceEntry
  | ChecksEndedEntry
  | ResolutionEntry
  | ApprovalEntry
  | ReplayEntry
  | ErasureEntry;

/** A leaf of the ledger is one of these as RFC 8785 JSON. */
export type Entry = CallEntry | ChangeEntry | ExpiryEntry | RotationEntry;

export interface Positioned<E extends Entry = Entry> {
  position: number;
  entry: E;
}

/** `which` tells apart the entries of a kind that a call may have several of. */
export function entryIdOf(callId: Id<'rcpt'>, kind: CallEntry['kind'], ...which: string[]): string {
  return [callId, kind, ...which].join(':');
}
