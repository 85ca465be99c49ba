import { celError, type CelInput, isCelError, plan } from '@bufbuild/cel';
import { LRUCache } from 'lru-cache';
import { messageOf } from '#libs/contracts';
import type { Json } from '#libs/json';
import { type CelVariables, unknownNames } from './check.js';
import { env } from './env.js';
import { pathsIn } from './paths.js';
import { parseCel } from './syntax.js';
import { fromCel, toCel } from './values.js';
import { countItemsIn, withinAllowance } from './work.js';

/** A variable that is missing or undefined is an error only if the expression reads it. */
export type CelBindings = Readonly<Record<string, Json | undefined>>;

/** `error` may quote a value that the expression read. */
export type CelResult = { value: Json } | { error: string };

/** Never throws. */
export type CelProgram = (bindings: CelBindings) => CelResult;

type Compiled = { program: CelProgram } | { problem: string };

const PROGRAMS_MAX = 2000;
const ERROR_LENGTH_MAX = 300;

const programs = new LRUCache<string, CelProgram>({ max: PROGRAMS_MAX });

/** Refuses bad syntax, and any variable, field or function that does not exist. */
export function compileCel(expression: string, variables: CelVariables): Compiled {
  return compile(expression, variables);
}

/** Never throws: an expression that is not CEL is an `error` too. */
export function evaluateCel(expression: string, bindings: CelBindings): CelResult {
  let program = programs.get(expression);
  if (!program) {
    const compiled = compile(expression);
    if ('problem' in compiled) return { error: compiled.problem };
    programs.set(expression, (program = compiled.program));
  }
  return program(bindings);
}

function compile(expression: string, variables?: CelVariables): Compiled {
  const parsed = parseCel(expression);
  if ('problem' in parsed) return parsed;
  const { expr } = parsed;
  const [problem] = variables ? unknownNames(expr, variables) : [];
  if (problem !== undefined) return { problem };

  const names = [...new Set(pathsIn(expr).flatMap((path) => path.slice(0, 1)))];
  countItemsIn(expr);
  const run = plan(env, expr);
  return {
    program(bindings) {
      try {
        const inputs = Object.fromEntries(names.map((name) => [name, inputOf(bindings, name)]));
        const result = withinAllowance(() => run(inputs));
        return isCelError(result) ? failure(result) : { value: fromCel(result) };
      } catch (error) {
        return failure(error);
      }
    },
  };
}

// Left out, a variable would make `has` answer false and not fail.
function inputOf(bindings: CelBindings, name: string): CelInput {
  const value = Object.hasOwn(bindings, name) ? bindings[name] : undefined;
  return value === undefined ? (celError(`\`${name}\` has no value.`) as unknown as CelInput) : toCel(value);
}

function failure(error: unknown): CelResult {
  return { error: messageOf(error).slice(0, ERROR_LENGTH_MAX).toWellFormed() };
}
