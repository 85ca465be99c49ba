import type { Agent, ApprovalRule, Snapshot, Tool } from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { authorize, authorizeModel, type Verdict } from './authorize.js';
import { contextOf } from './context.js';
import { type Context, evaluate } from './evaluate.js';
import { UnreadableArgument } from './project.js';
import { failureReason, unreadableReason } from './reasons.js';
import { isModelName, modelSliceOf, narrowed, type Slice, sliceOf, slicesDeciding } from './slice.js';

type Result =
  | { result: 'matched' | 'not_matched' }
  /** `detail` is Cedar's own message. It may quote an argument, so it is for operators only. */
  | { result: 'failed'; reason: string; detail?: string };

/** What one policy makes of a call that has no approval. */
export type PolicyResult = Result & {
  id: string;
  effect: 'permit' | 'forbid';
  /** The group whose approval lifts it. */
  approvers?: string;
  /** This is what it makes of a worker's call as the opener's, where that differs. */
  asOpener?: true;
};

export interface Explanation {
  verdict: Verdict;
  /** Each policy whose scope covers the call, in the snapshot's order. */
  policies: PolicyResult[];
}

/** Why `authorize` decides as it does. Visibility and the argument check come before it, and are not told. */
export function explain(
  snapshot: Snapshot,
  agent: Agent,
  tool: Tool,
  args: JsonObject,
  approved: ApprovalRule[] = [],
): Explanation {
  const policies = jointResultsIn(
    slicesDeciding(agent, (each) => sliceOf(snapshot, each, tool)),
    (slice) => contextOf(slice, agent, { tool, args }),
  );
  return { verdict: authorize(snapshot, agent, tool, args, approved), policies };
}

export function explainModel(snapshot: Snapshot, agent: Agent, modelName: string): Explanation {
  const verdict = authorizeModel(snapshot, agent, modelName);
  if (!isModelName(modelName)) return { verdict, policies: [] };
  const policies = jointResultsIn(
    slicesDeciding(agent, (each) => modelSliceOf(snapshot, each, modelName)),
    (slice) => contextOf(slice, agent),
  );
  return { verdict, policies };
}

function jointResultsIn(
  [own, openers]: [Slice, Slice?],
  contextFor: (slice: Slice) => Context,
): PolicyResult[] {
  const results = resultsIn(own, contextFor);
  const differing = (openers ? resultsIn(openers, contextFor) : []).filter(
    (other) => !results.some(({ id, result }) => id === other.id && result === other.result),
  );
  return [...results, ...differing.map((each) => ({ ...each, asOpener: true as const }))];
}

// One at a time, since Cedar tells only the policies that decided.
function resultsIn(slice: Slice, contextFor: (slice: Slice) => Context): PolicyResult[] {
  return [...slice.members].map(([id, member]) => ({
    id,
    effect: member.rule?.effect ?? 'forbid',
    ...(member.approval && { approvers: member.approval.group }),
    ...resultOf(narrowed(slice, [member]), contextFor),
  }));
}

function resultOf(slice: Slice, contextFor: (slice: Slice) => Context): Result {
  try {
    const context = contextFor(slice);
    const { permits, forbids, errors } = evaluate(slice, context);
    if (!errors[0]) return { result: permits.length + forbids.length > 0 ? 'matched' : 'not_matched' };
    return { result: 'failed', reason: failureReason(slice, context, errors), detail: errors[0].message };
  } catch (error) {
    if (!(error instanceof UnreadableArgument)) throw error;
    return { result: 'failed', reason: unreadableReason([...slice.members.keys()], error) };
  }
}
