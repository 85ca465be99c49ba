import assert from 'node:assert/strict';
import { budgetRefusal, budgetsOf } from '#libs/budget';
import {
  type Admitted,
  type Allowance,
  type ApprovalLink,
  type ApprovalRequest,
  type Approvals,
  type CallMessage,
  type Claim,
  claimantOf,
  type Ending,
  endingWithout,
  type ErrorBody,
  errorBody,
  type Home,
  merged,
  newId,
  type NewRequest,
  requesterOf,
  type Ring,
  type Snapshot,
} from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { actingAgentOf, toolOf } from '#libs/route';
import { ruled, type Span } from '#libs/tracing';
import type { Cleared, Held } from './decide.js';
import { chargeOf, limitExceeded } from './limits.js';
import { digestOf } from './measure.js';
import { approvalRejected, approvalRequired, linkTo, standingOf } from './standing.js';

const APPROVAL_LIFETIME_MS = 24 * 60 * 60_000;
const PENDING_APPROVALS_MAX = 1000;

/** One try at getting a call what its ruling says that it needs. */
export interface Bid {
  ring: Ring;
  approvals: Approvals;
  home: Home;
  snapshot: Snapshot;
  /** As it came, which is how it waits behind a twin. */
  call: CallMessage;
  /** The call as it goes on, and its `args`: both hold any pinned values. */
  judged: CallMessage;
  args: JsonObject;
  claimQuota: number;
  now: number;
  span?: Span;
}

export type Granted =
  | Exclude<Admitted, { kind: 'over_limit' | 'over_budget' | 'claim_quota' | 'approval_quota' }>
  | { kind: 'refused'; error: ErrorBody };

/** Claims, spends and reserves, all or nothing. A call that lacks an approval is held instead. */
export async function grant(bid: Bid, ruling: Cleared): Promise<Granted> {
  if (ruling.kind === 'allowed') return permit(bid, ruling, ruling.decision, []);
  const fingerprint = fingerprintOf(requesterOf(bid.call), bid, ruling.decision);
  const read = await bid.approvals.ofCall(bid.home, fingerprint);
  const standing = standingOf(ruling.rules, read.approvals);
  switch (standing.kind) {
    case 'approved': {
      const { approvals } = standing;
      const decision = { ...ruling.decision, policies: ruling.policiesIfApproved, approvals };
      bid.span?.set(ruled(decision));
      for (const { request } of read.approvals)
        if (approvals.some(({ id }) => id === request.id)) bid.span?.link(request.traceparent);
      return permit(bid, ruling, decision, approvals);
    }
    case 'rejected':
      return hold(
        bid,
        ruling,
        standing.approval.request,
        endingWithout('denied', approvalRejected(standing.approval)),
      );
    case 'pending': {
      const { request } = standing.approval;
      return hold(bid, ruling, request, endingWithout('held', approvalRequired(request)));
    }
    case 'unasked': {
      const { call, snapshot } = bid;
      const request: ApprovalRequest = {
        format: 1,
        id: newId('apr'),
        heldReceiptId: call.receiptId,
        agent: call.agent,
        work: call.work,
        owner: actingAgentOf(snapshot, call)?.owner,
        tool: ruling.decision.tool.id,
        rules: standing.rules,
        expiresAt: read.now + (snapshot.approvalLifetimeMs ?? APPROVAL_LIFETIME_MS),
        traceparent: call.traceparent,
      };
      const asking = { request, fingerprint, read, quota: PENDING_APPROVALS_MAX };
      return hold(bid, ruling, request, endingWithout('held', approvalRequired(request)), asking);
    }
  }
}

async function permit(
  bid: Bid,
  { shares, requestsPerMinute }: Cleared,
  allowance: Allowance,
  approvals: ApprovalLink[],
): Promise<Granted> {
  const { call, ring, snapshot } = bid;
  const charges = shares.map((share) => chargeOf(share, bid.now));
  const priceMicroUsd = toolOf(snapshot, allowance.tool.id)?.priceMicroUsd;
  const agent = actingAgentOf(snapshot, call);
  const budgets = agent ? budgetsOf(snapshot, agent) : {};
  const claim = claimOf(bid, allowance);
  const decision = {
    ...allowance,
    ...(claim && { fingerprint: claim.fingerprint }),
    ...(charges.length > 0 && {
      reserved: charges.map(({ counter, amount, until }) => ({ counter, amount, until })),
    }),
    ...(priceMicroUsd && { priceMicroUsd }),
  };
  // A destructive call goes by way of receipts, so that it leaves a trace even if Redis is lost.
  const next = decision.tool.destructive
    ? merged(bid.judged, { kind: 'intent', decision })
    : merged(bid.judged, { kind: 'tool_permit', decision });
  const admitted = await ring.admit(call, next, {
    claim,
    approvals,
    charges,
    budgets,
    requestsPerMinute,
  });
  if (admitted.kind === 'over_budget')
    return { kind: 'refused', error: budgetRefusal(admitted, budgets, priceMicroUsd ?? 0) };
  if (admitted.kind !== 'over_limit') return withinQuota(bid, admitted);
  const [share, charge] = [shares[admitted.charge], charges[admitted.charge]];
  assert(share && charge, 'Redis named a charge that was not made');
  return { kind: 'refused', error: limitExceeded(share, charge, admitted.used) };
}

async function hold(
  bid: Bid,
  ruling: Held,
  request: ApprovalRequest,
  ending: Ending,
  asking?: NewRequest,
): Promise<Granted> {
  if (!asking) bid.span?.link(request.traceparent);
  const decision = { ...ruling.decision, approvals: [linkTo(request)] };
  const outcome = {
    ...bid.judged,
    kind: 'outcome' as const,
    decision,
    ending,
    approvalRequest: asking?.request,
    approvalFingerprint: asking?.fingerprint,
  };
  return withinQuota(bid, await bid.ring.hold(bid.call, outcome, claimOf(bid, decision), asking));
}

function withinQuota(
  { claimQuota }: Bid,
  admitted: Exclude<Admitted, { kind: 'over_limit' | 'over_budget' }>,
): Granted {
  if (admitted.kind === 'claim_quota') {
    const message = `This workspace holds its limit of ${claimQuota} idempotency keys. Try again later.`;
    return { kind: 'refused', error: errorBody('idempotency_quota', message) };
  }
  if (admitted.kind === 'approval_quota') {
    const message = `This call needs approval, and ${PENDING_APPROVALS_MAX} of yours are already waiting. Tell the user.`;
    return { kind: 'refused', error: errorBody('approval_quota', message) };
  }
  return admitted;
}

function claimOf(bid: Bid, decision: Allowance): Claim | undefined {
  if (bid.call.idempotencyDigest === undefined && !decision.dedupe) return undefined;
  return { fingerprint: fingerprintOf(claimantOf(bid.call), bid, decision), quota: bid.claimQuota };
}

function fingerprintOf(whose: string, { args }: Bid, { tool }: Allowance): string {
  return digestOf([whose, tool.id, args]);
}
