import { celEnv, celFunc, type CelInput, type CelResult, CelScalar, parse, plan } from '@bufbuild/cel';
import { messageOf } from '#libs/contracts';
import { matchesGlob } from './glob.js';
import { suggestion } from './suggest.js';

type Expr = ReturnType<typeof parse>['expr'];

/** The variables that an expression may use, each with the names of its fields. */
export type CelVariables = ReadonlyMap<string, readonly string[]>;

/** A failure comes back as a value, so test the result with `=== true`. */
export type CelProgram = (bindings: Record<string, CelInput>) => CelResult;

const EXPRESSION_LENGTH_MAX = 4096;
const TYPE_NAMES = ['bool', 'bytes', 'double', 'int', 'list', 'map', 'null_type', 'string', 'type', 'uint'];

const { BOOL, STRING } = CelScalar;
const env = celEnv({ funcs: [celFunc('glob', [STRING, STRING], BOOL, matchesGlob)] });

/** Refuses bad syntax, and any variable, field or function that does not exist. */
export function compileCel(
  expression: string,
  variables: CelVariables,
): { program: CelProgram } | { problem: string } {
  if (expression.length > EXPRESSION_LENGTH_MAX) {
    return { problem: `The expression is longer than ${EXPRESSION_LENGTH_MAX} characters.` };
  }
  try {
    const { expr } = parse(expression);
    const [problem] = unknownNames(expr, variables, TYPE_NAMES);
    return problem === undefined ? { program: plan(env, expr) } : { problem };
  } catch (error) {
    return { problem: `This is not valid CEL: ${messageOf(error).replace('<input>:', 'at ')}` };
  }
}

// The library looks a name up only when evaluation reaches it, which a test run cannot be sure to do.
function* unknownNames(expr: Expr | undefined, variables: CelVariables, locals: string[]): Generator<string> {
  const within = (inner: Expr | undefined, ...bound: string[]): Generator<string> =>
    unknownNames(inner, variables, [...locals, ...bound]);

  function* unknownField(owner: Expr | undefined, field: string): Generator<string> {
    if (owner?.exprKind.case !== 'identExpr') return;
    const { name } = owner.exprKind.value;
    const fields = locals.includes(name) ? undefined : variables.get(name);
    if (fields && !fields.includes(field)) {
      yield `\`${name}\` has no field \`${field}\`. Its fields are ${fields.join(', ')}.`;
    }
  }

  const node = expr?.exprKind;
  if (node?.case === 'identExpr') {
    const { name } = node.value;
    if (!locals.includes(name) && !variables.has(name)) {
      yield `There is no variable \`${name}\`. The variables are ${[...variables.keys()].join(', ')}.`;
    }
  } else if (node?.case === 'selectExpr') {
    yield* unknownField(node.value.operand, node.value.field);
    yield* within(node.value.operand);
  } else if (node?.case === 'callExpr') {
    const { function: name, target, args } = node.value;
    const key = args[1]?.exprKind;
    if (name === '_[_]' && key?.case === 'constExpr' && key.value.constantKind.case === 'stringValue') {
      yield* unknownField(args[0], key.value.constantKind.value);
    }
    yield* unknownFunction(name, target !== undefined, args.length);
    for (const operand of [target, ...args]) yield* within(operand);
  } else if (node?.case === 'listExpr') {
    for (const element of node.value.elements) yield* within(element);
  } else if (node?.case === 'structExpr') {
    for (const { keyKind, value } of node.value.entries) {
      if (keyKind.case === 'mapKey') yield* within(keyKind.value);
      yield* within(value);
    }
  } else if (node?.case === 'comprehensionExpr') {
    const { iterRange, iterVar, accuVar, loopStep } = node.value;
    yield* within(iterRange);
    yield* within(loopStep, iterVar, accuVar);
  }
}

function* unknownFunction(name: string, isMethod: boolean, arity: number): Generator<string> {
  // Operators are calls too, under names that nobody can type.
  if (!/^\w+$/.test(name)) return;
  const overloads = [...(env.funcs.find(name) ?? [])];
  if (overloads.length === 0) {
    const names = [...env.funcs].map((each) => each.name);
    yield `There is no function \`${name}\`.${suggestion(name, names)}`;
  } else if (
    !overloads.some((each) => Boolean(each.target) === isMethod && each.arguments.length === arity)
  ) {
    yield `\`${name}\` is not a ${isMethod ? 'method' : 'function'} of ${arity} argument(s).`;
  }
}
