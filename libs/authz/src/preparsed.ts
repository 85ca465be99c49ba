import { createHash } from 'node:crypto';
import cedar from '@cedar-policy/cedar-wasm/nodejs';
import { LRUCache } from 'lru-cache';
import type { Policy } from '#libs/contracts';

const SETS_MAX = 4096;
const TEXT_LENGTH_MAX = 4_000_000;

/** Policies that are evaluated together. Equal ones share a digest, across snapshots too. */
export interface PolicySet {
  digest: string;
  policies: Policy[];
}

export function policySetOf(policies: Policy[]): PolicySet {
  const content = JSON.stringify(policies.map(({ id, text }) => [id, text]));
  return { digest: createHash('sha256').update(content).digest('base64'), policies };
}

// Cedar cannot forget a preparsed set, only replace it. So an evicted set is emptied and its id reused.
const spareIds: string[] = [];
let idCount = 0;
const ids = new LRUCache<string, string>({
  max: SETS_MAX,
  maxSize: TEXT_LENGTH_MAX,
  dispose(id) {
    cedar.preparsePolicySet(id, {});
    spareIds.push(id);
  },
});

/** The id under which Cedar holds the set, good until the next call. Undefined if it does not parse. */
export function preparsedIdOf({ digest, policies }: PolicySet): string | undefined {
  const known = ids.get(digest);
  if (known !== undefined) return known;
  const id = spareIds.pop() ?? `set-${idCount++}`;
  const staticPolicies = Object.fromEntries(policies.map((policy) => [policy.id, policy.text]));
  if (cedar.preparsePolicySet(id, { staticPolicies }).type === 'failure') {
    spareIds.push(id);
    return undefined;
  }
  const length = policies.reduce((sum, { text }) => sum + text.length, 1);
  ids.set(digest, id, { size: Math.min(length, TEXT_LENGTH_MAX) });
  return id;
}
