import type { Clause, TypeAndId } from '@cedar-policy/cedar-wasm/nodejs';
import type { Access } from './reads.js';

/** Whether a test being true helps its policy to match (1), hinders it (-1), or may do either (0). */
export type Sign = number;

/** What can be told about a policy's `when` and `unless` without evaluating them. */
export interface Conditions {
  accesses: Access[];
  /** Each argument that `has` asks about. `has a.b` asks about both `a` and `a.b`. */
  guards: { path: string[]; sign: Sign }[];
  /** One for each place that reads `context.approved`. */
  approvedSigns: Sign[];
  /** Every entity that is named. */
  named: TypeAndId[];
  /** The named entities whose attributes or parents are asked for. */
  inspected: TypeAndId[];
  readsPrincipal: boolean;
  /** By the variable, or by naming a tool or a model. */
  mayReadResource: boolean;
}

/** An expression in Cedar's JSON form has one key, its operator. These are the ones that matter here. */
export interface Expression {
  Var?: string;
  Value?: boolean | number | { __entity?: TypeAndId };
  Record?: Record<string, Expression>;
  '.'?: { left: Expression; attr: string };
  has?: { left: Expression; attr: string | string[] };
  in?: { left: Expression };
  is?: { left: Expression; in?: Expression };
}

const COMPARISONS = new Set(['<', '<=', '>', '>=', '==', '!=']);

export function conditionsOf(clauses: Clause[]): Conditions {
  const found: Conditions = {
    accesses: [],
    guards: [],
    approvedSigns: [],
    named: [],
    inspected: [],
    readsPrincipal: false,
    mayReadResource: false,
  };
  for (const { kind, body } of clauses) search(body, kind === 'when' ? 1 : -1, found);
  return found;
}

// Any use of the context other than `.` and `has` counts as a use of all that lies below. So an
// operator that is unknown here can make a policy see more than it needs, but never less.
function search(node: unknown, sign: Sign, found: Conditions): void {
  if (typeof node !== 'object' || node === null) return;
  const expression = node as Expression;
  const { has, is, Value, Record } = expression;
  const path = contextPath(has?.left ?? expression);
  if (path) return has ? noteTest(path, [has.attr].flat(), sign, found) : noteUse(path, sign, found);

  if (expression.Var === 'principal') found.readsPrincipal = true;
  const entity = entityIn(expression);
  if (entity) found.named.push(entity);
  if (expression.Var === 'resource' || entity?.type === 'Tool' || entity?.type === 'Model')
    found.mayReadResource = true;
  const subject = entityIn((expression['.'] ?? has ?? expression.in ?? (is?.in && is))?.left);
  if (subject) found.inspected.push(subject);
  // The keys of operands and of a record's attributes are not operators, so step over that level.
  const [operator = '', value] = Object.entries(node)[0] ?? [];
  const operands: unknown = Record ?? value;
  if (Value !== undefined || typeof operands !== 'object' || operands === null) return;
  const comparison =
    COMPARISONS.has(operator) && comparisonIn(operands as Record<'left' | 'right', Expression>);
  if (comparison) return void found.accesses.push(comparison);
  for (const [role, operand] of Object.entries(operands)) {
    search(operand, sign * signOf(operator, role, operands), found);
  }
}

/** An argument on one side, and a whole number on the other. */
function comparisonIn({ left, right }: Record<'left' | 'right', Expression>): Access | undefined {
  const [side, against] = typeof left.Value === 'number' ? [right, left.Value] : [left, right.Value];
  const [top, ...path] = contextPath(side) ?? [];
  const isWhole = typeof against === 'number' && Number.isSafeInteger(against);
  return top === 'args' && isWhole ? { path, whole: true, against } : undefined;
}

function noteUse([top, ...path]: string[], sign: Sign, found: Conditions): void {
  if (top !== 'args' && top !== 'approved' && top !== undefined) return;
  if (top !== 'approved') found.accesses.push({ path, whole: true });
  if (top !== 'args') found.approvedSigns.push(top ? sign : 0);
}

function noteTest(owner: string[], steps: string[], sign: Sign, found: Conditions): void {
  const [top, ...path] = [...owner, ...steps];
  if (top !== 'args') return;
  found.accesses.push({ path, whole: false });
  for (let length = Math.max(owner.length, 1); length <= path.length; length++) {
    found.guards.push({ path: path.slice(0, length), sign });
  }
}

/** How the truth of one operand bears on the truth of its operator. */
function signOf(operator: string, role: string, operands: Partial<Record<string, Expression>>): Sign {
  const literal = (name: string): Sign => {
    const value = operands[name]?.Value;
    return typeof value === 'boolean' ? (value ? 1 : -1) : 0;
  };
  switch (operator) {
    case '&&':
    case '||':
      return 1;
    case '!':
      return -1;
    case '==':
      return literal(role === 'left' ? 'right' : 'left');
    case '!=':
      return -literal(role === 'left' ? 'right' : 'left');
    case 'if-then-else':
      return role === 'if' ? Math.sign(literal('then') - literal('else')) : 1;
    default:
      return 0;
  }
}

function entityIn(expression: Expression | undefined): TypeAndId | undefined {
  return typeof expression?.Value === 'object' ? expression.Value.__entity : undefined;
}

export function contextPath(expression: Expression): string[] | undefined {
  if (expression.Var === 'context') return [];
  const access = expression['.'];
  return access && contextPath(access.left)?.concat(access.attr);
}
