import type { ApprovalLink, ApprovalRequest, ApprovalsRead } from './approval.js';
import type { Id } from './ids.js';
import { IDEMPOTENCY_WINDOW_MS } from './limits.js';
import type { Budgets, OverBudget } from './spend.js';
import type { Decision } from './wire.js';

/** The right to be the one call under an idempotency key, or under a tool's `dedupe`. */
export interface Claim {
  /** Binds the agent, tool and arguments. */
  fingerprint: string;
  /** Claims that the workspace may hold. */
  quota: number;
}

/** How long a call's claim stands once the call is done. */
export function claimWindowMs(decision: Decision | undefined): number {
  return decision?.dedupe?.windowMs ?? IDEMPOTENCY_WINDOW_MS;
}

/** An amount to add to one running total. Both figures are in ten-thousandths. */
export interface Charge {
  counter: string;
  amount: number;
  max: number;
  /** The period that `counter` is for. */
  from: number;
  until: number;
}

/** All that must be had at once for a call to go ahead. */
export interface Terms {
  claim?: Claim;
  approvals: ApprovalLink[];
  charges: Charge[];
  /** Those that the decision's price, if it has one, must fit. */
  budgets?: Budgets;
  /** The call counts against this first, and whether or not it has the rest. */
  requestsPerMinute?: number;
}

/** A request for approval, to be made only if the call's approvals are still as they were read. */
export interface NewRequest {
  request: ApprovalRequest;
  fingerprint: string;
  read: ApprovalsRead;
  /** Requests that the agent may have pending. */
  quota: number;
}

export type Admitted =
  | { kind: 'permitted' | 'ended' }
  /** Another delivery has already moved the call on. */
  | { kind: 'moved_on' }
  /** A twin is in flight. The call comes back on `calls` when that one is done. */
  | { kind: 'parked' }
  | { kind: 'replay' | 'conflict'; of: Id<'rcpt'>; agent: string }
  | { kind: 'over_requests'; retryAfterMs: number }
  | { kind: 'claim_quota' }
  | { kind: 'approval_quota' }
  | { kind: 'over_limit'; charge: number; used: number }
  | OverBudget
  /** An approval has changed since it was read, or a period has turned. `now` is Redis's time. */
  | { kind: 'outdated'; now: number }
  | { kind: 'stale_snapshot' };
