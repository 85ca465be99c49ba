import fc from 'fast-check';
import { path, subproof, treeHash } from '../../../test/support/rfc9162.js';
import {
  consistencySpans,
  inclusionSpans,
  provesConsistency,
  provesInclusion,
  rootBefore,
  subtreesOf,
} from './proof.js';
import { appendLeaf, leafHash, rootOf } from './tree.js';

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 9162, numRuns: 150 });
const leavesOf = (size) => Array.from({ length: size }, (_, at) => `leaf ${at}`);
const headOf = (leaves) => ({ size: leaves.length, root: treeHash(leaves) });
const placeIn = (sizes) =>
  sizes.chain((size) => fc.tuple(fc.integer({ min: 0, max: size - 1 }), fc.constant(size)));
const places = placeIn(fc.integer({ min: 1, max: 70 }));

function spoilt(proof, choice) {
  const flipped = proof.map((hash, at) =>
    at === choice % proof.length ? Buffer.from(hash).fill(~hash[0], 0, 1) : hash,
  );
  return [
    [...proof, leafHash('more')],
    ...(proof.length > 0 ? [flipped, proof.slice(1), proof.slice(0, -1)] : []),
  ];
}

test("appending gives the RFC's root at every size", () => {
  const tree = { size: 0, frontier: [] };
  for (const [size, leaf] of leavesOf(70).entries()) {
    expect(rootOf(tree)).toEqual(treeHash(leavesOf(size)));
    appendLeaf(tree, leaf);
  }
});

test("the RFC's inclusion proof holds for its leaf, place and tree, and for nothing else", () => {
  check(places, fc.nat(), ([position, size], choice) => {
    const leaves = leavesOf(size);
    const [proof, hash, head] = [path(position, leaves), leafHash(leaves[position]), headOf(leaves)];
    expect(provesInclusion(proof, hash, position, head)).toBe(true);
    expect(provesInclusion(proof, leafHash('other'), position, head)).toBe(false);
    for (const other of [position - 1, position + 1, position + 0.5, NaN])
      expect(provesInclusion(proof, hash, other, head)).toBe(false);
    for (const bad of spoilt(proof, choice)) expect(provesInclusion(bad, hash, position, head)).toBe(false);
    if (position > 0) expect(rootBefore(proof, position, size)).toEqual(treeHash(leaves.slice(0, position)));
  });
});

test("the RFC's consistency proof holds, and no history with a changed leaf has one", () => {
  check(places, fc.nat(), ([last, size], choice) => {
    const [leaves, from] = [leavesOf(size), last + 1];
    const [proof, earlier] = [subproof(from, leaves), headOf(leaves.slice(0, from))];
    expect(provesConsistency(proof, earlier, headOf(leaves))).toBe(true);
    for (const bad of spoilt(proof, choice))
      expect(provesConsistency(bad, earlier, headOf(leaves))).toBe(false);
    const forked = leaves.with(choice % from, 'forked');
    for (const offered of [proof, subproof(from, forked)])
      expect(provesConsistency(offered, earlier, headOf(forked))).toBe(false);
  });
});

test('a proof reads a logarithmic number of stored hashes, however large the tree', () => {
  check(placeIn(fc.integer({ min: 2, max: 2 ** 50 })), ([position, size]) => {
    for (const spans of [inclusionSpans(position, size), consistencySpans(position + 1, size)]) {
      const subtrees = spans.flatMap(subtreesOf);
      expect(subtrees.length).toBeLessThanOrEqual(2 * Math.ceil(Math.log2(size)));
      // Only a subtree that is aligned to its own width is ever stored.
      expect(subtrees.filter(({ last, level }) => (last + 1) % 2 ** level !== 0)).toEqual([]);
    }
  });
});
