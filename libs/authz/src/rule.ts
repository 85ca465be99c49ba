import cedar from '@cedar-policy/cedar-wasm/nodejs';
import { type CaseUse, caseUsesOf } from './case-uses.js';
import { type Conditions, conditionsOf } from './conditions.js';
import type { Entity } from './entities.js';

/** One part of a policy's scope. A field that is missing constrains nothing. */
export interface Constraint {
  type?: string;
  equals?: cedar.TypeAndId;
  within?: cedar.TypeAndId[];
}

/** What can be told about a policy without evaluating it. */
export interface Rule extends Conditions {
  effect: cedar.Effect;
  annotations: Record<string, string | null>;
  principal: Constraint;
  action: Constraint;
  resource: Constraint;
  caseUses: CaseUse[];
}

/** Parses the text of exactly one policy. */
export function parseRule(text: string): { rule: Rule } | { errors: cedar.DetailedError[] } {
  const answer = cedar.policyToJson(text);
  if (answer.type === 'failure') return { errors: answer.errors };
  const { effect, annotations = {}, conditions } = answer.json;
  const scope = {
    principal: constraintOf(answer.json.principal),
    action: constraintOf(answer.json.action),
    resource: constraintOf(answer.json.resource),
  };
  const named = Object.values(scope).flatMap(({ equals, within }) => equals ?? within ?? []);
  const found = conditionsOf(conditions);
  return {
    rule: {
      effect,
      annotations,
      ...scope,
      ...found,
      caseUses: caseUsesOf(conditions),
      named: [...named, ...found.named],
    },
  };
}

export function admits({ type, equals, within }: Constraint, { uid, parents }: Entity): boolean {
  const same = (one: cedar.TypeAndId, other: cedar.TypeAndId): boolean =>
    one.id === other.id && one.type === other.type;
  if (type !== undefined && type !== uid.type) return false;
  if (equals) return same(equals, uid);
  return within?.some((each) => same(each, uid) || parents.some((parent) => same(each, parent))) ?? true;
}

function constraintOf(scope: cedar.PrincipalConstraint | cedar.ActionConstraint): Constraint {
  const uidOf = (uid: cedar.EntityUidJson): cedar.TypeAndId => ('__entity' in uid ? uid.__entity : uid);
  if (scope.op === 'is') {
    return { type: scope.entity_type, ...(scope.in && constraintOf({ op: 'in', ...scope.in })) };
  }
  if ('entities' in scope) return { within: scope.entities.map(uidOf) };
  if (!('entity' in scope)) return {};
  return scope.op === '==' ? { equals: uidOf(scope.entity) } : { within: [uidOf(scope.entity)] };
}
