import { HASH_BYTES, nodeHash } from './tree.js';

// The proofs of RFC 9162, sections 2.1.3 and 2.1.4. A proof is the roots of a list of spans that the
// sizes alone decide, so the prover and the verifier share that list. Sizes may pass 2^32: no bit operators.

/** The leaves from `start` up to, but not including, `end`. */
export interface Span {
  start: number;
  end: number;
}

/** A tree as a checkpoint describes it. */
export interface TreeHead {
  size: number;
  root: Buffer;
}

/** The perfect subtree of 2^`level` leaves that ends with leaf `last`. */
export interface Subtree {
  last: number;
  level: number;
}

/** The spans whose roots prove that leaf `position` is in the tree of `size` leaves, lowest first. */
export function inclusionSpans(position: number, size: number): Span[] {
  return descend(position, size, ({ start, end }) => end - start === 1).siblings;
}

/** The spans whose roots prove that the tree of `from` leaves begins the tree of `to`, lowest first. */
export function consistencySpans(from: number, to: number): Span[] {
  const { reached, siblings } = descend(from - 1, to, ({ end }) => end === from);
  // The verifier already has the root of a span that is the whole earlier tree.
  return reached.start === 0 ? siblings : [reached, ...siblings];
}

/** The perfect subtrees that make up a span of a proof, largest first. */
export function subtreesOf({ start, end }: Span): Subtree[] {
  const subtrees: Subtree[] = [];
  for (let at = start; at < end;) {
    const level = levelWithin(end - at);
    at += 2 ** level;
    subtrees.push({ last: at - 1, level });
  }
  return subtrees;
}

export function provesInclusion(proof: Buffer[], hash: Buffer, position: number, tree: TreeHead): boolean {
  if (!isWithin(position, tree.size)) return false;
  const spans = inclusionSpans(position, tree.size);
  if (proof.length !== spans.length || ![hash, ...proof].every(isHash)) return false;
  return climb(hash, position, spans, proof).equals(tree.root);
}

/** Every tree extends the empty one, so nothing counts as a proof of that. */
export function provesConsistency(proof: Buffer[], earlier: TreeHead, later: TreeHead): boolean {
  const last = earlier.size - 1;
  if (!isWithin(last, later.size)) return false;
  const spans = consistencySpans(earlier.size, later.size);
  if (proof.length !== spans.length || !proof.every(isHash)) return false;
  const given = spans[0]?.end === earlier.size ? 1 : 0;
  const seed = given ? (proof[0] as Buffer) : earlier.root;
  const [siblings, hashes] = [spans.slice(given), proof.slice(given)];
  return (
    joinUp([seed, ...leftOf(last, siblings, hashes)]).equals(earlier.root) &&
    climb(seed, last, siblings, hashes).equals(later.root)
  );
}

/** The root of the leaves before `position`, which an inclusion proof of any leaf but the first also gives. */
export function rootBefore(proof: Buffer[], position: number, size: number): Buffer {
  return joinUp(leftOf(position, inclusionSpans(position, size), proof));
}

/** Walks from the root towards leaf `position` until `arrived`. */
function descend(
  position: number,
  size: number,
  arrived: (span: Span) => boolean,
): { reached: Span; siblings: Span[] } {
  const siblings: Span[] = [];
  let reached = { start: 0, end: size };
  while (!arrived(reached)) {
    const { start, end } = reached;
    const split = start + 2 ** levelWithin(end - start - 1);
    const [left, right] = [
      { start, end: split },
      { start: split, end },
    ];
    reached = position < split ? left : right;
    siblings.unshift(position < split ? right : left);
  }
  return { reached, siblings };
}

function climb(seed: Buffer, position: number, siblings: Span[], hashes: Buffer[]): Buffer {
  return hashes.reduce(
    (below, hash, at) =>
      (siblings[at] as Span).start > position ? nodeHash(below, hash) : nodeHash(hash, below),
    seed,
  );
}

function leftOf(position: number, siblings: Span[], hashes: Buffer[]): Buffer[] {
  return hashes.filter((_, at) => (siblings[at] as Span).end <= position);
}

function joinUp(rightToLeft: Buffer[]): Buffer {
  return rightToLeft.reduce((right, left) => nodeHash(left, right));
}

/** The level of the largest perfect subtree that `count` leaves can fill. */
function levelWithin(count: number): number {
  let level = 0;
  for (let width = 2; width <= count; width *= 2) level++;
  return level;
}

function isWithin(position: number, size: number): boolean {
  return Number.isSafeInteger(size) && Number.isInteger(position) && position >= 0 && position < size;
}

function isHash(bytes: Buffer): boolean {
  return bytes.length === HASH_BYTES;
}
