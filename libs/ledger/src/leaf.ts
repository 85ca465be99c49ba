import assert from 'node:assert/strict';
import canonicalize from 'canonicalize';
import type { Entry } from '#libs/contracts';

/** What the ledger adds to an entry, under `log`, as it appends it. */
export interface Stamp {
  position: number;
  /** When it was recorded. This never goes back, so a period is an unbroken run of entries. */
  at: string;
  /** The hash of the leaf before, in base64. With it, a verifier can say which entry was edited. */
  previous?: string;
}

/** An entry's RFC 8785 JSON: the bytes that the tree commits to. */
export function leafOf(entry: Entry, stamp: Stamp): string {
  const leaf = canonicalize(wellFormed({ log: stamp, ...entry }));
  assert(leaf !== undefined);
  return leaf;
}

export function readLeaf(leaf: string): { entry: Entry; stamp: Stamp } {
  const { log, ...entry } = JSON.parse(leaf) as Entry & { log: Stamp };
  return { entry, stamp: log };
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
