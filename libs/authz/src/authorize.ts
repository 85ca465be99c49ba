import cedar from '@cedar-policy/cedar-wasm/nodejs';
import { LRUCache } from 'lru-cache';
import type { Agent, Snapshot, Tool } from '#libs/contracts';
import { isJsonObject, type JsonObject } from '#libs/json';
import { argumentsTypeOf } from './argument-type.js';
import { preparsedIdOf } from './preparsed.js';
import { argumentName, project, UnreadableArgument } from './project.js';
import { rulesOf, type Slice, sliceOf } from './slice.js';

/** `policies` are the deciding ones. Equal calls may share a verdict, so leave it as it is. */
export type Verdict =
  | { kind: 'allow'; policies: string[] }
  /** `reason` is written for the agent. */
  | { kind: 'deny'; policies: string[]; reason: string };

type Context = { args: cedar.CedarValueJson; approved: boolean };

const VERDICTS_MAX = 10_000;
const VERDICT_KEY_LENGTH_MAX = 1024;
const POLICIES_NAMED_MAX = 3;

const verdicts = new LRUCache<string, Verdict>({ max: VERDICTS_MAX });

/** Does ahead of the first call whatever work a snapshot's policies need. */
export function preparePolicies(snapshot: Snapshot): void {
  rulesOf(snapshot);
}

/** Allows a call if a `permit` matches, no `forbid` does, and every policy in scope could be evaluated. */
export function authorize(snapshot: Snapshot, agent: Agent, tool: Tool, args: JsonObject): Verdict {
  const slice = sliceOf(snapshot, agent, tool);
  try {
    return verdictOf(slice, { args: project(args, argumentsTypeOf(tool), slice.reads), approved: false });
  } catch (error) {
    if (error instanceof UnreadableArgument) return unreadable(slice, error);
    throw error;
  }
}

function verdictOf(slice: Slice, context: Context): Verdict {
  const key = `${slice.serial} ${JSON.stringify(context)}`;
  if (key.length > VERDICT_KEY_LENGTH_MAX) return evaluate(slice, context);
  let verdict = verdicts.get(key);
  if (!verdict) verdicts.set(key, (verdict = evaluate(slice, context)));
  return verdict;
}

function evaluate(slice: Slice, context: Context): Verdict {
  const { principal, action, resource } = slice;
  const preparsedPolicySetId = preparsedIdOf(slice.set);
  if (preparsedPolicySetId === undefined) return deny([], 'A policy could not be read.');
  const answer = cedar.statefulIsAuthorized({
    principal: principal.uid,
    action: action.uid,
    resource: resource.uid,
    context,
    preparsedPolicySetId,
    entities: [principal, action, resource],
  });
  if (answer.type === 'failure') return deny([], 'Policy could not be evaluated for this call.');

  const { decision, diagnostics } = answer.response;
  const policies = diagnostics.reason.toSorted();
  if (decision === 'deny' && policies.length > 0)
    return deny(policies, `${named(policies)} forbids this call.`);
  // Cedar skips a policy that errors, so a broken forbid could let this through.
  if (diagnostics.errors.length > 0) return failed(slice, context, diagnostics.errors);
  return decision === 'allow' ? { kind: 'allow', policies } : deny([], 'No policy permits this call.');
}

function failed(slice: Slice, { args }: Context, errors: cedar.AuthorizationError[]): Verdict {
  const policies = errors.map(({ policyId }) => policyId).sort();
  // Cedar's own message may quote a value, and names only the last step of a path.
  for (const id of policies) {
    const message = errors.find(({ policyId }) => policyId === id)?.error.message ?? '';
    for (const { path } of slice.accessesByPolicy.get(id) ?? []) {
      const step = missingStep(args, path);
      if (step !== undefined && message.includes(`attribute \`${step}\``)) {
        return deny(policies, `${named([id])} needs the argument ${argumentName(path)}, which is missing.`);
      }
    }
  }
  return deny(policies, `${named(policies)} could not be evaluated for this call.`);
}

function missingStep(value: unknown, [step, ...rest]: string[]): string | undefined {
  if (step === undefined || !isJsonObject(value)) return undefined;
  return Object.hasOwn(value, step) ? missingStep(value[step], rest) : step;
}

function unreadable({ accessesByPolicy }: Slice, { path, fault }: UnreadableArgument): Verdict {
  const policies = [...accessesByPolicy]
    .filter(([, accesses]) =>
      accesses.some((read) => path.every((step, at) => (read.path[at] ?? (read.whole && step)) === step)),
    )
    .map(([id]) => id)
    .sort();
  return deny(policies, `${named(policies)} cannot check the argument ${argumentName(path)}: it ${fault}.`);
}

function named(policies: string[]): string {
  const rest = policies.length - POLICIES_NAMED_MAX;
  return `Policy ${policies.slice(0, POLICIES_NAMED_MAX).join(', ')}${rest > 0 ? ` (and ${rest} more)` : ''}`;
}

function deny(policies: string[], reason: string): Verdict {
  return { kind: 'deny', policies, reason };
}
