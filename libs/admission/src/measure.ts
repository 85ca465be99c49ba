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

/** Null where the expression fails. */
export function valueOf(expression: string, bindings: CallBindings): Json {
  const result = evaluateCel(expression, bindings);
  return 'value' in result ? result.value : null;
}

/** The value that tells one call's subject from another's. `use` opens the sentence that refuses a missing one. */
export function keyOf(expression: string, bindings: CallBindings, use: string): string {
  const key = sameValueKey(valueOf(expression, bindings));
  if (key === undefined) throw new Unmeasurable(`${use} ${expression}, so it must be given`);
  return key;
}

export function digestOf(value: Json): string {
  return createHash('sha256').update(stableJson(value)).digest('hex');
}
