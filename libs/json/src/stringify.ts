import { ExactNumber, type Json } from './value.js';

/** JSON text that is written out as it stands. */
export class RawJson {
  constructor(readonly text: string) {}
}

/** Like `JSON.stringify` for plain data, writing `ExactNumber` and `RawJson` verbatim. */
export function stringifyJson(value: unknown): string {
  return write(value, false);
}

/** The same text whatever the order of keys, for comparing values. */
export function stableJson(value: Json): string {
  return write(value, true);
}

// The parser's own writer takes any object with the right key for a number, and callers choose the keys.
function write(value: unknown, sorted: boolean): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  if (value instanceof ExactNumber || value instanceof RawJson) return value.text;
  if (Array.isArray(value)) return `[${value.map((item) => write(item, sorted)).join(',')}]`;
  const keys = Object.keys(value);
  if (sorted) keys.sort();
  let members = '';
  for (const key of keys) {
    const item = (value as Record<string, unknown>)[key];
    if (item !== undefined) members += `${members && ','}${JSON.stringify(key)}:${write(item, sorted)}`;
  }
  return `{${members}}`;
}
