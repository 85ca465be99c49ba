import { stableJson } from './stringify.js';
import { isJsonObject, type Json } from './value.js';

/**
 * Text that is equal for values that a vendor would take for the same id, such as `7` and `"7"`.
 * Nothing for null or empty text, which name nothing, nor for a list or object that holds either.
 */
export function sameValueKey(value: Json): string | undefined {
  if (value === null || value === '') return undefined;
  if (isJsonObject(value)) return sameValueKey(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  if (!Array.isArray(value)) return stableJson(String(value));
  const keys = value.map(sameValueKey);
  return keys.length === 0 || keys.includes(undefined) ? undefined : `[${keys.join(',')}]`;
}
