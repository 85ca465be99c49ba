import type { Refusal } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import { quotable, unsupported } from '../errors.js';
import type { Fields } from '../request/fields.js';

/** `field` may be given a value, to say that only that value is the trouble. */
export function noEquivalent(field: string, value?: string): Refusal {
  const what = value === undefined ? 'it' : `\`${quotable(value)}\``;
  return unsupported(field, `the model's provider speaks another dialect, with no equivalent of ${what}`);
}

/**
 * Refuses every field but the `known` ones, so that nothing is lost in silence. `idle` gives, as JSON,
 * the values with which another field asks for nothing: frameworks send those by default.
 */
export function only(fields: Fields, known: string[], idle: Record<string, string[]> = {}): void {
  for (const [key, value] of Object.entries(fields.object)) {
    if (value === null || known.includes(key)) continue;
    if (Object.hasOwn(idle, key) && idle[key]?.includes(stringifyJson(value))) continue;
    throw noEquivalent(fields.pathOf(quotable(key)));
  }
}

/** A field's text, which must be one of `allowed` if it is given. */
export function oneOf(fields: Fields, name: string, ...allowed: string[]): string | undefined {
  const value = fields.text(name);
  if (value === undefined || allowed.includes(value)) return value;
  throw noEquivalent(fields.pathOf(name), value);
}

/** An object, unless nothing in it is given. */
export function unlessEmpty<T extends object>(object: T): T | undefined {
  return Object.values(object).some((value) => value !== undefined) ? object : undefined;
}

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];
