import assert from 'node:assert/strict';
import canonicalize from 'canonicalize';
import type { Entry } from '#libs/contracts';

/** An entry's RFC 8785 JSON: the bytes that the tree commits to. */
export function leafOf(entry: Entry): string {
  const leaf = canonicalize(entry);
  assert(leaf !== undefined);
  return leaf;
}
