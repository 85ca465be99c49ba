import { createHash } from 'node:crypto';
import { evaluateCel } from '#libs/cel';
import type { Tool } from '#libs/contracts';
import { sameValueKey } from '#libs/json';
import type { Known } from './variables.js';

// A call and an event find each other by keys that each works out alone, so either may come first.

export function callKeysOf(tool: Tool, known: Known): string[] {
  return keysOf(tool, 'call', known);
}

/** `tools` are those of the connection that the event came from. */
export function eventKeysOf(tools: Tool[], known: Known): string[] {
  return tools.flatMap((tool) => keysOf(tool, 'event', known));
}

/** Keys only find candidates: they do not say which pair gave them. */
export function isAbout({ effect }: Tool, known: Known): boolean {
  return (effect?.webhook?.match ?? []).some(({ call, event }) => {
    const value = valueOf(call, known);
    return value !== undefined && value === valueOf(event, known);
  });
}

function keysOf({ id, effect }: Tool, side: 'call' | 'event', known: Known): string[] {
  const values = new Set(effect?.webhook?.match.flatMap((pair) => valueOf(pair[side], known) ?? []));
  return [...values].map((value) => createHash('sha256').update(`${id} ${value}`).digest('hex'));
}

function valueOf(expression: string, known: Known): string | undefined {
  const result = evaluateCel(expression, known);
  return 'value' in result ? sameValueKey(result.value) : undefined;
}
