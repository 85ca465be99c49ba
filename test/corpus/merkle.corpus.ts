import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  appendLeaf,
  consistencySpans,
  inclusionSpans,
  provesConsistency,
  provesInclusion,
  rootOf,
  subtreesOf,
} from '#libs/ledger';

const vectorsOf = (name) =>
  readFileSync(join(process.env.CORPUS, 'merkle', `${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const bytes = (base64) => Buffer.from(base64, 'base64');
const [inclusion, consistency] = [vectorsOf('inclusion'), vectorsOf('consistency')];

test.each(inclusion)('$file', ({ proof, leafHash, leafIdx, treeSize, root, wantErr }) => {
  const tree = { size: treeSize, root: bytes(root) };
  expect(provesInclusion((proof ?? []).map(bytes), bytes(leafHash), leafIdx, tree)).toBe(!wantErr);
});

test.each(consistency)('$file', ({ proof, size1, root1, size2, root2, wantErr }) => {
  const [earlier, later] = [
    { size: size1, root: bytes(root1) },
    { size: size2, root: bytes(root2) },
  ];
  expect(provesConsistency((proof ?? []).map(bytes), earlier, later)).toBe(!wantErr);
});

test('our tree gives the same roots and proofs from the leaves behind the vectors', () => {
  const leaves = [
    '',
    '00',
    '10',
    '2021',
    '3031',
    '40414243',
    '5051525354555657',
    '606162636465666768696a6b6c6d6e6f',
  ];
  const tree = { size: 0, frontier: [] };
  const stored = leaves.map((leaf) => appendLeaf(tree, Buffer.from(leaf, 'hex')));
  const hashOf = (span) =>
    rootOf({ frontier: subtreesOf(span).map(({ last, level }) => stored[last][level]) }).toString('base64');
  const happy = ({ file }) => /^testdata\/\w+\/\d+\/happy-path/.test(file);
  expect([inclusion.filter(happy).length, consistency.filter(happy).length]).toEqual([5, 5]);
  for (const { leafIdx, treeSize, root, proof } of inclusion.filter(happy)) {
    expect(hashOf({ start: 0, end: treeSize })).toBe(root);
    expect(inclusionSpans(leafIdx, treeSize).map(hashOf)).toEqual(proof ?? []);
  }
  for (const { size1, size2, proof } of consistency.filter(happy))
    expect(consistencySpans(size1, size2).map(hashOf)).toEqual(proof ?? []);
});
