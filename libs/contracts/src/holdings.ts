import type { ApprovalRequest } from './approval.js';
import type { Id } from './ids.js';
import type { Home } from './keys.js';
import { reachedSending } from './receipt.js';
import type { SettlementMessage, SpendTotal } from './spend.js';
import { mayHaveWritten } from './steps.js';
import { claimWindowMs } from './terms.js';
import type { Call, Decision, Ending, OutcomeOf, ReplyMessage } from './wire.js';
import { claimantOf } from './work.js';

// Redis decides by claims, totals and approvals. SQL keeps a copy of them, for when Redis loses its data.

/** An intent that nothing follows holds its claim as if the call had taken this long. */
const IN_FLIGHT_MS = 5 * 60_000;

export interface KeptClaim {
  name: string;
  receiptId: Id<'rcpt'>;
  claimant: string;
  fingerprint: string;
  expiresAt: number;
}

/** An amount in one running total, whose period ends at `until`. */
export interface Total {
  counter: string;
  amount: number;
  until: number;
}

/** A request for approval, and the fingerprint of the call that it is for. */
export interface KeptHold {
  request: ApprovalRequest;
  fingerprint: string;
  state: 'pending' | 'approved' | 'rejected';
  reason?: string;
}

/** What policy gave a call, and how much of that the call keeps. */
export interface Holdings {
  claim?: KeptClaim;
  keepsClaim: boolean;
  totals: Total[];
  keepsTotals: boolean;
}

/** Work that was under way when its partition lost its data, and that ends afterwards. Each may be repeated. */
export interface LostCalls {
  /** In place of the ring's `complete`. `stored` has the call's totals as SQL now holds them. */
  complete(
    home: Home,
    outcome: OutcomeOf<'outcome' | 'replay'>,
    reply: ReplyMessage,
    stored: Total[],
  ): Promise<void>;
  /** Sends the settlement of a tool's price. */
  settle(home: Home, answer: OutcomeOf<'outcome' | 'late_answer'>): Promise<void>;
  /** Counts a settlement that had no reservation. `stored` has its accounts as SQL now holds them. */
  charge(home: Home, settlement: SettlementMessage, stored: SpendTotal[]): Promise<void>;
}

/** A key is one agent's own. `dedupe` covers the workspace, or two agents could each refund one order. */
export function claimNameOf(call: Call, decision: Decision | undefined): string {
  return decision?.dedupe
    ? `dedupe:${decision.dedupe.digest}`
    : `claim:${claimantOf(call)}:${call.idempotencyDigest ?? ''}`;
}

export function keptAfter(
  { outcome, steps }: Pick<Ending, 'outcome' | 'steps'>,
  decision: Decision | undefined,
): Pick<Holdings, 'keepsClaim' | 'keepsTotals'> {
  const keepsTotals = reachedSending(outcome) && (outcome !== 'failed' || mayHaveWritten(steps));
  // A key replays even a vendor's refusal. `dedupe` lets the agent put the call right.
  return { keepsTotals, keepsClaim: decision?.dedupe ? keepsTotals : reachedSending(outcome) };
}

/** Nothing for a call that took neither a claim nor a share of a total. */
export function holdingsOf(call: OutcomeOf<'intent' | 'outcome'>, now: number): Holdings | undefined {
  const { decision, receiptId } = call;
  if (!decision?.fingerprint && !decision?.reserved) return undefined;
  const { fingerprint, reserved = [] } = decision;
  const expiresAt = now + claimWindowMs(decision) + (call.kind === 'intent' ? IN_FLIGHT_MS : 0);
  const [name, claimant] = [claimNameOf(call, decision), claimantOf(call)];
  return {
    ...(fingerprint && { claim: { name, receiptId, claimant, fingerprint, expiresAt } }),
    totals: reserved.flatMap(({ counter, amount, until }) => (until ? { counter, amount, until } : [])),
    ...keptAfter(call.kind === 'intent' ? { outcome: 'unknown' } : call.ending, decision),
  };
}
