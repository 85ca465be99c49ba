import cedar from '@cedar-policy/cedar-wasm/nodejs';
import type { Entity } from './entities.js';
import type { Access } from './reads.js';

/** One part of a policy's scope. A field that is missing constrains nothing. */
export interface Constraint {
  type?: string;
  equals?: cedar.TypeAndId;
  within?: cedar.TypeAndId[];
}

/** What can be told about a policy without evaluating it. */
export interface Rule {
  effect: cedar.Effect;
  annotations: Record<string, string | null>;
  principal: Constraint;
  action: Constraint;
  resource: Constraint;
  accesses: Access[];
  /** Every entity that it names, in its scope or its conditions. */
  named: cedar.TypeAndId[];
  /** The named entities whose attributes or parents a condition asks for. */
  inspected: cedar.TypeAndId[];
}

type Findings = Pick<Rule, 'accesses' | 'named' | 'inspected'>;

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
  const findings: Findings = { accesses: [], named, inspected: [] };
  for (const { body } of conditions) search(body, findings);
  return { rule: { effect, annotations, ...scope, ...findings } };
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

/** An expression in Cedar's JSON form has one key, its operator. These are the ones that matter here. */
interface Expression {
  Var?: string;
  Value?: { __entity?: cedar.TypeAndId };
  Record?: Record<string, Expression>;
  '.'?: { left: Expression; attr: string };
  has?: { left: Expression; attr: string | string[] };
  in?: { left: Expression };
  is?: { left: Expression; in?: Expression };
}

// Any use of the context other than `.` and `has` counts as a use of all that lies below. So an
// operator that is unknown here can make a policy see more than it needs, but never less.
function search(node: unknown, findings: Findings): void {
  if (typeof node !== 'object' || node === null) return;
  const expression = node as Expression;
  const { has, is, Value, Record } = expression;
  const path = contextPath(has?.left ?? expression);
  if (path) {
    const [top = 'args', ...rest] = path.concat(has?.attr ?? []);
    if (top === 'args') findings.accesses.push({ path: rest, whole: !has });
    return;
  }
  if (Value?.__entity) findings.named.push(Value.__entity);
  const subject = (expression['.'] ?? has ?? expression.in ?? (is?.in && is))?.left.Value?.__entity;
  if (subject) findings.inspected.push(subject);
  // The keys of operands and of a record's attributes are not operators, so step over that level.
  const operands: unknown = Record ?? Object.values(node)[0];
  if (Value !== undefined || typeof operands !== 'object' || operands === null) return;
  for (const operand of Object.values(operands)) search(operand, findings);
}

function contextPath(expression: Expression): string[] | undefined {
  if (expression.Var === 'context') return [];
  const access = expression['.'];
  return access && contextPath(access.left)?.concat(access.attr);
}
