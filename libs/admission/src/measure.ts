import { createHash } from 'node:crypto';
import { evaluateCel } from '#libs/cel';
import type { Agent } from '#libs/contracts';
import { type Json, type JsonObject, sameValueKey, stableJson } from '#libs/json';

/** What a limit's `sum` and `per`, and a tool's `dedupe.by`, may read. */
export const CALL_VARIABLES = ['args', { name: 'agent', fields: ['name', 'groups'] }] as const;

export type CallBindings = { args: JsonObject; agent: { name: string; groups: string[] } };

/** The call lacks something that a limit or `dedupe` reads. To let it through would leave it uncounted. */
export class Unmeasurable extends Error {}

export function bindingsOf({ name, groups }: Agent, args: JsonObject): CallBindings {
  return { args, agent: { name, groups } };
}

/** What `read` makes of an expression's value. `need` is the sentence that refuses a call where that is nothing. */
export function measured<T>(
  expression: string,
  bindings: CallBindings,
  read: (value: Json) => T | undefined,
  need: string,
): T {
  const result = evaluateCel(expression, bindings);
  if ('error' in result) throw new Unmeasurable(`${need} (${result.error.replace(/\.$/, '')})`);
  const value = read(result.value);
  if (value === undefined) throw new Unmeasurable(need);
  return value;
}

/** The value that tells one call's subject from another's. `use` opens the sentence that refuses a missing one. */
export function keyOf(expression: string, bindings: CallBindings, use: string): string {
  const read = (value: Json): string | undefined => sameValueKey(value, plainly);
  return measured(expression, bindings, read, `${use} ${expression}, so it must be given`);
}

// Vendors trim an id, and read "007" or "7.0" as 7. Case stays, since many ids differ by nothing else.
function plainly(text: string): string {
  const trimmed = text.trim().normalize();
  const digits = /^\+?(\d+)(?:\.0*)?$/.exec(trimmed)?.[1];
  return digits?.replace(/^0+(?=\d)/, '') ?? trimmed;
}

export function digestOf(value: Json): string {
  return createHash('sha256').update(stableJson(value)).digest('hex');
}
