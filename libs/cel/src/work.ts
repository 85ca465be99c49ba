import { celFunc, CelScalar, isCelList, isCelMap, parse } from '@bufbuild/cel';
import { type Expr, nodesOf } from './syntax.js';

// A loop inside a loop over a caller's list would otherwise hold the process for as long as they like.
const ITEMS_MAX = 100_000;
const TOO_MUCH = `The expression looks through more than ${ITEMS_MAX} items.`;

let items = 0;

/** Hands back its argument, having counted what is in it. No expression can spell its name. */
export const COUNT = celFunc('@count', [CelScalar.DYN], CelScalar.DYN, (range) => {
  if (isCelList(range) || isCelMap(range)) items += range.size;
  if (items > ITEMS_MAX) throw new Error(TOO_MUCH);
  return range;
});

/** Rewrites an expression so that all it loops over, or searches with `in`, goes through `COUNT`. */
export function countItemsIn(expr: Expr): void {
  for (const { node } of nodesOf(expr)) {
    const { case: kind, value } = node.exprKind;
    if (kind === 'comprehensionExpr') value.iterRange &&= counted(value.iterRange);
    if (kind === 'callExpr' && value.function === '@in') {
      value.args = value.args.map((operand, at) => (at === 1 ? counted(operand) : operand));
    }
  }
}

function counted(range: Expr): Expr {
  const { expr } = parse('call()');
  if (expr.exprKind.case === 'callExpr') {
    Object.assign(expr.exprKind.value, { function: COUNT.name, args: [range] });
  }
  return expr;
}

/** Gives one evaluation the whole allowance. */
export function withinAllowance<T>(evaluate: () => T): T {
  items = 0;
  return evaluate();
}
