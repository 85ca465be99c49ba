import type { Clause } from '@cedar-policy/cedar-wasm/nodejs';
import { contextPath, type Expression } from './conditions.js';
import type { Access } from './reads.js';

/** The type that a value must have for the expression around it to make sense. */
export type Need =
  | { kind: 'String' | 'Long' | 'decimal' | 'Bool' }
  | { kind: 'argument'; path: string[] }
  | { kind: 'Set' | 'element'; of: Need };

/** One place in `context.case` that a policy looks at. A test with `has` has no `need`. */
export interface CaseUse extends Access {
  need?: Need;
}

type Operands = Partial<Record<string, unknown>>;

const KIND_OF_LITERAL = { string: 'String', number: 'Long', boolean: 'Bool' } as const;
const ARITHMETIC = ['+', '-', '*', 'neg'];
const ORDERS = ['<', '<=', '>', '>='];
const DECIMAL_ORDERS = ['lessThan', 'lessThanOrEqual', 'greaterThan', 'greaterThanOrEqual'];

/** A scope need declare no types, so each member is given that of whatever a policy compares it with. */
export function caseUsesOf(clauses: Clause[]): CaseUse[] {
  return clauses.flatMap(({ body }) => usesIn(body, { kind: 'Bool' }));
}

function usesIn(node: unknown, need: Need): CaseUse[] {
  if (typeof node !== 'object' || node === null) return [];
  const { has, Value } = node as Expression;
  const owner = contextPath(has?.left ?? node);
  if (owner) {
    const [top, ...path] = owner.concat(has?.attr ?? []);
    return top === 'case' ? [has ? { path, whole: false } : { path, whole: true, need }] : [];
  }
  const [operator, operands] = partsOf(node);
  if (Value !== undefined) return [];
  return Object.entries(operands).flatMap(([role, operand]) =>
    usesIn(operand, needOf(operator, role, operands, need)),
  );
}

function needOf(operator: string, role: string, operands: Operands, ofResult: Need): Need {
  const other = typeOf(operands[role === 'left' ? 'right' : 'left']);
  if (ARITHMETIC.includes(operator) || ORDERS.includes(operator)) return { kind: 'Long' };
  if (DECIMAL_ORDERS.includes(operator)) return { kind: 'decimal' };
  switch (operator) {
    case '&&':
    case '||':
    case '!':
      return { kind: 'Bool' };
    case 'if-then-else':
      return role === 'if' ? { kind: 'Bool' } : ofResult;
    case 'contains':
      return { kind: role === 'left' ? 'Set' : 'element', of: other };
    case 'Set':
      return { kind: 'element', of: ofResult };
    case 'isEmpty':
      return { kind: 'Set', of: other };
    default:
      return other;
  }
}

/** Text, wherever the expression does not show otherwise. */
function typeOf(node: unknown): Need {
  if (typeof node !== 'object' || node === null) return { kind: 'String' };
  const [top, ...path] = contextPath(node) ?? [];
  if (top === 'args') return { kind: 'argument', path };
  const literal = typeof (node as Expression).Value;
  if (literal === 'string' || literal === 'number' || literal === 'boolean')
    return { kind: KIND_OF_LITERAL[literal] };
  const [operator, operands] = partsOf(node);
  if (operator === 'Set') return { kind: 'Set', of: typeOf(operands[0]) };
  if (operator === 'decimal') return { kind: 'decimal' };
  return { kind: ARITHMETIC.includes(operator) ? 'Long' : 'String' };
}

function partsOf(node: object): [operator: string, operands: Operands] {
  const [operator = '', operands] = Object.entries(node as Operands)[0] ?? [];
  return [operator, typeof operands === 'object' && operands !== null ? operands : {}];
}
