import cedar from '@cedar-policy/cedar-wasm/nodejs';
import { LRUCache } from 'lru-cache';
import { ranked } from './cuts.js';
import { preparsedIdOf } from './preparsed.js';
import type { Slice } from './slice.js';

/** A model call has no `args`, and only a worker's has a `case`. */
export type Context = { args?: cedar.CedarValueJson; case?: cedar.CedarValueJson; approved: boolean };

/** A policy that could not be evaluated. `message` is Cedar's, and may quote an argument. */
export interface PolicyError {
  policy: string;
  message: string;
}

/** The policies that matched or failed, by id. Cedar tells no permits where a forbid matched. */
export interface Evaluation {
  permits: readonly string[];
  forbids: readonly string[];
  errors: readonly PolicyError[];
}

const EVALUATIONS_MAX = 10_000;
const KEY_LENGTH_MAX = 1024;

const evaluations = new LRUCache<string, Evaluation>({ max: EVALUATIONS_MAX });

export function evaluate(slice: Slice, context: Context): Evaluation {
  const key = `${slice.serial} ${JSON.stringify([ranked(context.args, slice.cuts), context.case, context.approved])}`;
  if (key.length > KEY_LENGTH_MAX) return askCedar(slice, context);
  const known = evaluations.get(key);
  if (known) return known;
  const evaluation = askCedar(slice, context);
  // An error may quote a number, which must not reach another call of the same rank.
  if (slice.cuts.length === 0 || evaluation.errors.length === 0) evaluations.set(key, evaluation);
  return evaluation;
}

function askCedar(slice: Slice, context: Context): Evaluation {
  const { principal, action, resource, entities } = slice;
  const preparsedPolicySetId = preparsedIdOf(slice.set);
  if (preparsedPolicySetId === undefined) {
    const unparsed = slice.set.policies.filter(({ id }) => !slice.members.get(id)?.rule);
    return allFailed(unparsed, 'it is not valid Cedar');
  }
  const answer = cedar.statefulIsAuthorized({
    principal: principal.uid,
    action: action.uid,
    resource: resource.uid,
    context,
    preparsedPolicySetId,
    entities,
  });
  if (answer.type === 'failure') return allFailed(slice.set.policies, answer.errors[0]?.message ?? '');

  const { decision, diagnostics } = answer.response;
  const matched = diagnostics.reason.toSorted();
  return {
    permits: decision === 'allow' ? matched : [],
    forbids: decision === 'deny' ? matched : [],
    errors: diagnostics.errors
      .map(({ policyId, error }) => ({ policy: policyId, message: error.message }))
      .sort((one, other) => (one.policy < other.policy ? -1 : 1)),
  };
}

function allFailed(policies: { id: string }[], message: string): Evaluation {
  return { permits: [], forbids: [], errors: policies.map(({ id }) => ({ policy: id, message })) };
}
