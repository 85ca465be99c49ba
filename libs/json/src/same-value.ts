import { stableJson } from './stringify.js';
import { isJsonObject, type Json } from './value.js';

/**
 * Text that is equal for values that a vendor would take for the same id, such as `7` and `"7"`.
 * Nothing for null or empty text, which name nothing, nor for a list or object that holds either.
 * `respell` may bring more spellings of one value together.
 */
export function sameValueKey(value: Json, respell = (text: string): string => text): string | undefined {
  if (value === null) return undefined;
  const parts = isJsonObject(value) ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
  if (!Array.isArray(parts)) {
    const text = respell(String(parts));
    return text === '' ? undefined : stableJson(text);
  }
  const keys = parts.map((part) => sameValueKey(part, respell));
  return keys.length === 0 || keys.includes(undefined) ? undefined : `[${keys.join(',')}]`;
}
