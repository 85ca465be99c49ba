export { generateSigningKey, Signer } from './checkpoint.js';
export { leafOf } from './leaf.js';
export { appendLeaf, HASH_BYTES, rootOf, type Tree } from './tree.js';
