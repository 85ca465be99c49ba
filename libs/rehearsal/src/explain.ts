import { formatAmount, type ImaginedCall } from '#libs/admission';
import { explain, type PolicyResult } from '#libs/authz';
import type { Limit, Snapshot } from '#libs/contracts';
import { actingAgentOf, toolOf } from '#libs/route';
import { judge, type Judgement } from './judgement.js';

interface Counted extends Limit {
  /** What the call adds to the total, in decimal. */
  adds: string;
  /** The call is more than `max` by itself, so it can never run. */
  neverFits: boolean;
}

export interface CallExplanation extends Judgement {
  /** Each policy in scope. Absent where the call is stopped before policy. */
  inScope?: PolicyResult[];
  /** Those that count the call if it runs. */
  limits: Counted[];
  /** What makes another call the same as this one, where neither has an idempotency key. */
  dedupeBy?: string;
}

/** Why a call would end as it does. It knows nothing of earlier calls: their rate, totals or approvals. */
export async function explainCall(snapshot: Snapshot, call: ImaginedCall): Promise<CallExplanation> {
  const { judgement, ruling } = await judge(snapshot, call);
  const [agent, tool] = [actingAgentOf(snapshot, call), toolOf(snapshot, call.tool)];
  const reachedPolicy = agent && tool && (judgement.decision === 'deny' || judgement.policies.length > 0);
  const shares = ruling.kind === 'refused' ? [] : ruling.shares;
  return {
    ...judgement,
    inScope: reachedPolicy ? explain(snapshot, agent, tool, ruling.args).policies : undefined,
    limits: shares.map(({ limit, amount, max }) => ({
      ...limit,
      adds: formatAmount(amount),
      neverFits: amount > max,
    })),
    dedupeBy: ruling.decision.dedupe?.by,
  };
}
