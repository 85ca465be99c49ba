import { type Expr, nodesOf, parseCel } from './syntax.js';

/**
 * The fields that an expression reads or tests with `has`, each from its variable down. A path ends where
 * a key is computed or a list begins, and all below it may be read. Empty if the expression is not CEL.
 */
export function celPaths(expression: string): string[][] {
  const parsed = parseCel(expression);
  return 'problem' in parsed ? [] : pathsIn(parsed.expr);
}

export function pathsIn(expr: Expr): string[][] {
  const nodes = nodesOf(expr);
  const owners = new Set(nodes.map(({ node }) => stepOf(node)?.owner));
  const paths = nodes.flatMap(({ node, locals }) => {
    const path = owners.has(node) ? undefined : pathOf(node);
    return path && !locals.includes(path[0]) ? [path] : [];
  });
  return [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
}

function pathOf(expr: Expr): [string, ...string[]] | undefined {
  if (expr.exprKind.case === 'identExpr') return [expr.exprKind.value.name];
  const step = stepOf(expr);
  const above = step?.owner && pathOf(step.owner);
  return above && [...above, step.field];
}

/** `owner.field` and `owner['field']` are the same step. */
function stepOf({ exprKind: node }: Expr): { owner: Expr | undefined; field: string } | undefined {
  if (node.case === 'selectExpr') return { owner: node.value.operand, field: node.value.field };
  if (node.case !== 'callExpr' || node.value.function !== '_[_]') return undefined;
  const [owner, key] = node.value.args;
  const constant = key?.exprKind.case === 'constExpr' ? key.exprKind.value.constantKind : undefined;
  return constant?.case === 'stringValue' ? { owner, field: constant.value } : undefined;
}
