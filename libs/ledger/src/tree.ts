import { hash as hashOf } from 'node:crypto';

// The Merkle tree of RFC 9162, section 2.1, with SHA-256.

export const HASH_BYTES = 32;
const LEAF = Buffer.of(0);
const NODE = Buffer.of(1);

/** All that appending needs: the roots of the perfect subtrees, largest first. */
export interface Tree {
  size: number;
  frontier: Buffer[];
}

function sha256(...parts: Buffer[]): Buffer {
  return hashOf('sha256', Buffer.concat(parts), 'buffer');
}

export function leafHash(leaf: string | Buffer): Buffer {
  return sha256(LEAF, Buffer.from(leaf));
}

export function nodeHash(left: Buffer, right: Buffer): Buffer {
  return sha256(NODE, left, right);
}

/** Grows `tree`. Gives the root of each perfect subtree that this leaf completes, from its own hash up. */
export function appendLeaf(tree: Tree, leaf: string | Buffer): Buffer[] {
  let hash = leafHash(leaf);
  const completed = [hash];
  for (let size = tree.size; size % 2 === 1; size = (size - 1) / 2) {
    hash = nodeHash(tree.frontier.pop() as Buffer, hash);
    completed.push(hash);
  }
  tree.frontier.push(hash);
  tree.size++;
  return completed;
}

export function rootOf({ frontier }: Pick<Tree, 'frontier'>): Buffer {
  return frontier.length === 0 ? sha256() : frontier.reduceRight((right, left) => nodeHash(left, right));
}

/** Splits hashes that were stored end to end. */
export function hashesIn(bytes: Buffer): Buffer[] {
  return Array.from({ length: bytes.length / HASH_BYTES }, (_, at) =>
    bytes.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES),
  );
}
