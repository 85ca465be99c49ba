import { suggestion } from '#libs/contracts';
import { env } from './env.js';
import { pathsIn } from './paths.js';
import { type Expr, nodesOf } from './syntax.js';

/** The variables that an expression may use. One given by name alone may have any fields. */
export type CelVariables = readonly (string | { name: string; fields: readonly string[] })[];

// The library looks a name up only when evaluation reaches it, which a test run cannot be sure to do.
export function unknownNames(expr: Expr, variables: CelVariables): string[] {
  return [
    ...pathsIn(expr).flatMap((path) => unknownVariable(path, variables) ?? []),
    ...nodesOf(expr).flatMap(({ node }) => unknownFunction(node) ?? []),
  ];
}

function unknownVariable([name = '', field]: string[], variables: CelVariables): string | undefined {
  const fieldsByName = new Map(
    variables.map((each) => (typeof each === 'string' ? [each, undefined] : [each.name, each.fields])),
  );
  if (!fieldsByName.has(name)) {
    return `There is no variable \`${name}\`. The variables are ${[...fieldsByName.keys()].join(', ')}.`;
  }
  const fields = fieldsByName.get(name);
  if (!fields || field === undefined || fields.includes(field)) return undefined;
  return `\`${name}\` has no field \`${field}\`. Its fields are ${fields.join(', ')}.`;
}

function unknownFunction({ exprKind: node }: Expr): string | undefined {
  // Operators are calls too, under names that nobody can type.
  if (node.case !== 'callExpr' || !/^\w+$/.test(node.value.function)) return undefined;
  const { function: name, target, args } = node.value;
  const overloads = [...(env.funcs.find(name) ?? [])];
  if (overloads.length === 0) {
    const names = [...env.funcs].map((each) => each.name).filter((each) => /^\w+$/.test(each));
    return `There is no function \`${name}\`.${suggestion(name, names)}`;
  }
  if (overloads.some((each) => !each.target === !target && each.arguments.length === args.length)) {
    return undefined;
  }
  return `\`${name}\` is not a ${target ? 'method' : 'function'} of ${args.length} argument(s).`;
}
