import type { Agent, ApprovalRule, Snapshot, Tool } from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { argumentsTypeOf } from './argument-type.js';
import { authorize, authorizeModel, type Verdict } from './authorize.js';
import { type Context, evaluate } from './evaluate.js';
import { project, UnreadableArgument } from './project.js';
import { failureReason, unreadableReason } from './reasons.js';
import { isModelName, modelSliceOf, narrowed, type Slice, sliceOf } from './slice.js';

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
  const policies = resultsIn(sliceOf(snapshot, agent, tool), ({ reads }) => ({
    args: project(args, argumentsTypeOf(tool), reads),
    approved: false,
  }));
  return { verdict: authorize(snapshot, agent, tool, args, approved), policies };
}

export function explainModel(snapshot: Snapshot, agent: Agent, modelName: string): Explanation {
  const verdict = authorizeModel(snapshot, agent, modelName);
  if (!isModelName(modelName)) return { verdict, policies: [] };
  const policies = resultsIn(modelSliceOf(snapshot, agent, modelName), () => ({ approved: false }));
  return { verdict, policies };
}

// One at a time, since Cedar tells only the policies that decided.
function resultsIn(slice: Slice, contextOf: (slice: Slice) => Context): PolicyResult[] {
  return [...slice.members].map(([id, member]) => ({
    id,
    effect: member.rule?.effect ?? 'forbid',
    ...(member.approval && { approvers: member.approval.group }),
    ...resultOf(narrowed(slice, [member]), contextOf),
  }));
}

function resultOf(slice: Slice, contextOf: (slice: Slice) => Context): Result {
  try {
    const context = contextOf(slice);
    const { permits, forbids, errors } = evaluate(slice, context);
    if (!errors[0]) return { result: permits.length + forbids.length > 0 ? 'matched' : 'not_matched' };
    return { result: 'failed', reason: failureReason(slice, context, errors), detail: errors[0].message };
  } catch (error) {
    if (!(error instanceof UnreadableArgument)) throw error;
    return { result: 'failed', reason: unreadableReason([...slice.members.keys()], error) };
  }
}
