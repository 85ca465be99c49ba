import type { Agent, ApprovalRule, Snapshot, Tool } from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { contextOf } from './context.js';
import { type Context, evaluate } from './evaluate.js';
import { UnreadableArgument } from './project.js';
import { failureReason, named, readersOf, unreadableReason } from './reasons.js';
import { isModelName, modelSliceOf, rulesOf, type Slice, sliceOf, slicesDeciding } from './slice.js';

/** `policies` are the deciding ones, and `reason` is written for the agent. */
export type Verdict =
  | { kind: 'allow'; policies: string[] }
  | { kind: 'deny'; policies: string[]; reason: string }
  /** `rules` are all that need approval, those approved already among them, so one approval of them is enough. */
  | { kind: 'hold'; policies: string[]; reason: string; rules: ApprovalRule[] };

export type ModelVerdict = Exclude<Verdict, { kind: 'hold' }>;

/** Does ahead of the first call whatever work a snapshot's policies need. */
export function preparePolicies(snapshot: Snapshot): void {
  rulesOf(snapshot);
}

/**
 * Allows a call if a `permit` matches, every `forbid` that matches is lifted by `approved`, and every
 * policy in scope could be evaluated. Holds it if approvals are all that it lacks.
 */
export function authorize(
  snapshot: Snapshot,
  agent: Agent,
  tool: Tool,
  args: JsonObject,
  approved: ApprovalRule[] = [],
): Verdict {
  return jointVerdictOf(
    slicesDeciding(agent, (each) => sliceOf(snapshot, each, tool)),
    (slice) => verdictOf(slice, contextOf(slice, agent, { tool, args }), approved),
  );
}

/** A model call cannot wait for a person, so what would hold a tool call denies it. */
export function authorizeModel(snapshot: Snapshot, agent: Agent, modelName: string): ModelVerdict {
  if (!isModelName(modelName)) return deny([], 'No model can have this name.');
  return jointVerdictOf(
    slicesDeciding(agent, (each) => modelSliceOf(snapshot, each, modelName)),
    (slice) => plainVerdictOf(slice, contextOf(slice, agent)),
  ) as ModelVerdict;
}

/** A worker's call is judged as its own and as its opener's, and the stricter verdict stands. */
function jointVerdictOf([own, openers]: [Slice, Slice?], judge: (slice: Slice) => Verdict): Verdict {
  const first = readably(own, judge);
  if (!openers) return first;
  const both = [first, readably(openers, judge)];
  const denials = both.filter(({ kind }) => kind === 'deny');
  if (denials[0]) return denials.find(({ policies }) => policies.length > 0) ?? denials[0];
  const holds = both.filter((verdict) => verdict.kind === 'hold');
  const policies = [...new Set((holds.length > 0 ? holds : both).flatMap((each) => each.policies))].sort();
  const rules = new Map(holds.flatMap((hold) => hold.rules).map((rule) => [rule.policy, rule]));
  return holds.length > 0 ? held(policies, [...rules.values()]) : { kind: 'allow', policies };
}

function readably(slice: Slice, judge: (slice: Slice) => Verdict): Verdict {
  try {
    return judge(slice);
  } catch (error) {
    if (!(error instanceof UnreadableArgument)) throw error;
    const policies = readersOf(slice, error);
    return deny(policies, unreadableReason(policies, error));
  }
}

function verdictOf(slice: Slice, unapproved: Context, approved: ApprovalRule[]): Verdict {
  const plain = plainVerdictOf(slice, unapproved);
  if (plain.kind === 'allow') return plain;
  const rules = plain.policies.flatMap((id) => slice.members.get(id)?.approval ?? []);
  if (rules.length === 0) return plain;

  // Nobody is asked to approve a call that would be denied all the same.
  const { forbids, errors } = evaluate(slice, unapproved);
  const hard = forbids.filter((id) => !rules.some(({ policy }) => policy === id));
  if (hard.length > 0) return forbidden(hard);
  if (errors.length > 0) return failed(slice, unapproved);
  const lifted = plainVerdictOf(slice, { ...unapproved, approved: true });
  if (lifted.kind === 'deny') return lifted;

  // Cedar has one flag for all rules. It stands only if each rule that it lifts was approved as it now reads.
  const isApproved = (rule: ApprovalRule): boolean =>
    approved.some(({ policy, digest }) => policy === rule.policy && digest === rule.digest);
  if (rules.every(isApproved)) return { kind: 'allow', policies: [...lifted.policies, ...forbids].sort() };
  return held(forbids, rules);
}

function held(forbids: readonly string[], rules: ApprovalRule[]): Verdict {
  const groups = [...new Set(rules.map(({ group }) => group))].join(' and ');
  const reason = `${named(forbids)} needs approval from ${groups} for this call.`;
  return { kind: 'hold', policies: [...forbids], reason, rules };
}

function plainVerdictOf(slice: Slice, context: Context): ModelVerdict {
  const { permits, forbids, errors } = evaluate(slice, context);
  if (forbids.length > 0) return forbidden(forbids);
  // Cedar skips a policy that errors, so a broken forbid could let this through.
  if (errors.length > 0) return failed(slice, context);
  if (permits.length === 0) return deny([], 'No policy permits this call.');
  return { kind: 'allow', policies: [...permits] };
}

function forbidden(policies: readonly string[]): ModelVerdict {
  return deny(policies, `${named(policies)} forbids this call.`);
}

function failed(slice: Slice, context: Context): ModelVerdict {
  const { errors } = evaluate(slice, context);
  return deny(
    errors.map(({ policy }) => policy),
    failureReason(slice, context, errors),
  );
}

function deny(policies: readonly string[], reason: string): ModelVerdict {
  return { kind: 'deny', policies: [...policies], reason };
}
