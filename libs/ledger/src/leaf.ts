import assert from 'node:assert/strict';
import canonicalize from 'canonicalize';
import type { Entry } from '#libs/contracts';

/** An entry's RFC 8785 JSON: the bytes that the tree commits to. */
export function leafOf(entry: Entry): string {
  const leaf = canonicalize(wellFormed(entry));
  assert(leaf !== undefined);
  return leaf;
}

// RFC 8785 has no spelling for half a surrogate pair, and no entry may be refused for its text.
function wellFormed(value: unknown): unknown {
  if (typeof value === 'string') return value.toWellFormed();
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(wellFormed);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key.toWellFormed(), wellFormed(item)]),
  );
}
