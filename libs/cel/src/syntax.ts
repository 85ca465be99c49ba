import { parse } from '@bufbuild/cel';
import { messageOf } from '#libs/contracts';

export type Expr = ReturnType<typeof parse>['expr'];

const EXPRESSION_LENGTH_MAX = 4096;
const DEPTH_MAX = 100;
const TYPE_NAMES = ['bool', 'bytes', 'double', 'int', 'list', 'map', 'null_type', 'string', 'type', 'uint'];

export function parseCel(expression: string): { expr: Expr } | { problem: string } {
  if (expression.length > EXPRESSION_LENGTH_MAX) {
    return { problem: `The expression is longer than ${EXPRESSION_LENGTH_MAX} characters.` };
  }
  try {
    const { expr } = parse(expression);
    if (!isDeeperThan(expr, DEPTH_MAX)) return { expr };
    return { problem: `The expression is nested more than ${DEPTH_MAX} levels deep.` };
  } catch (error) {
    return { problem: `This is not valid CEL: ${messageOf(error).replace('<input>:', 'at ')}` };
  }
}

/** Every node of an expression, each before its parts, with the names that are no variables at that place. */
export function nodesOf(expr: Expr | undefined, locals = TYPE_NAMES): { node: Expr; locals: string[] }[] {
  if (!expr) return [];
  const loop = expr.exprKind.case === 'comprehensionExpr' ? expr.exprKind.value : undefined;
  return [
    { node: expr, locals },
    ...partsOf(expr).flatMap((part) => nodesOf(part, locals)),
    ...(loop ? nodesOf(loop.loopStep, [...locals, loop.iterVar, loop.accuVar]) : []),
  ];
}

function isDeeperThan(expr: Expr | undefined, levels: number): boolean {
  if (!expr) return false;
  const step = expr.exprKind.case === 'comprehensionExpr' ? expr.exprKind.value.loopStep : undefined;
  return levels === 0 || [...partsOf(expr), step].some((part) => isDeeperThan(part, levels - 1));
}

/** All but the body of a loop, which sees more names. */
function partsOf({ exprKind: node }: Expr): (Expr | undefined)[] {
  switch (node.case) {
    case 'selectExpr':
      return [node.value.operand];
    case 'callExpr':
      return [node.value.target, ...node.value.args];
    case 'listExpr':
      return node.value.elements;
    case 'structExpr':
      return node.value.entries.flatMap(({ keyKind, value }) =>
        keyKind.case === 'mapKey' ? [keyKind.value, value] : [value],
      );
    case 'comprehensionExpr':
      return [node.value.iterRange];
    default:
      return [];
  }
}
