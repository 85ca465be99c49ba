import { z } from 'zod';
import type { ApprovalDecision } from './approval-decision.js';
import type { ApprovalLink } from './approval.js';
import type { Evidence, Resolution } from './effect.js';
import { idSchema } from './ids.js';
import type { SignedIn } from './sign-in.js';
import type { Step } from './steps.js';
import { type Tier, Trust } from './trust.js';
import type { CaseMark } from './work.js';

export const Outcome = z.enum(['succeeded', 'failed', 'unknown', 'not_sent', 'denied', 'held']);
export type Outcome = z.infer<typeof Outcome>;

export const Verification = z.enum(['unverified', 'pending', 'verified', 'contradicted']);
export type Verification = z.infer<typeof Verification>;

/** The part of a receipt that travels with every answer. */
export const ReceiptSummary = z.object({
  id: idSchema('rcpt'),
  outcome: Outcome,
  verification: Verification,
  trust: Trust,
});
export type ReceiptSummary = z.infer<typeof ReceiptSummary>;

/** Who asked for what, and what policy made of it. */
export interface CallFacts extends CaseMark {
  agent: string;
  /** The agent that opened a worker's case. */
  openedBy?: string;
  keyId: string;
  /** Whose access token made the call, or got its key. */
  signedIn?: SignedIn;
  requestId: string;
  traceId?: string;
  /** The tool's identity, or the name as called where no visible tool has it. */
  tool: string;
  tier?: Tier;
  snapshotVersion?: number;
  /** The policies that decided the call. */
  policies: string[];
  /** Those that the call spent, or the one that it waits for or was rejected by. */
  approvals?: ApprovalLink[];
  /** `sha256:` and the hex digest of a salt followed by the arguments. */
  argumentsDigest: string;
  receivedAt: string;
  decidedAt?: string;
}

/** How a call ended. */
export interface EndingFacts {
  outcome: Outcome;
  trust: Trust;
  errorCode?: string;
  vendorStatus?: number;
  vendorRequestId?: string;
  /** How the body of a success departs from the spec. It changes nothing else. */
  schemaMismatch?: string;
  /** How often dispatch tried to send it, where more than once. */
  tries?: number;
  /** How many were followed to the answer. */
  redirects?: number;
  /** Each request that a trusted worker planned and dispatch allowed, in order. */
  steps?: Step[];
  sentAt?: string;
  endedAt?: string;
  /** Evidence of the effect is sought until then. */
  checkUntil?: string;
  /** This answer came to a resend under the vendor's idempotency key. */
  resent?: boolean;
}

/** The fold of the ledger entries about one call. */
export interface Receipt extends ReceiptSummary, CallFacts, EndingFacts {
  workspace: string;
  /** The words to show it by, where its outcome alone would claim too much. */
  statement?: string;
  evidence: Evidence[];
  /** Why the checks ended with nothing shown. */
  unverifiedBecause?: string;
  resolution?: Resolution;
  /** What people made of the request that this held call made. */
  decisions?: ApprovalDecision[];
  /** How often an idempotency key brought this receipt back. */
  replays: number;
  /** Where its entries stand in the ledger. */
  positions: number[];
}

/** Whether the request may have reached the vendor. Only such a call is replayed. */
export function reachedSending(outcome: Outcome): boolean {
  return outcome === 'succeeded' || outcome === 'failed' || outcome === 'unknown';
}

/** What receipts answers to an operator's decision. */
export type Resolved = { receipt: Receipt } | { refusal: string };
