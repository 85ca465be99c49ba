export { type Checkpoint, checkpointOf, signCheckpoint } from './checkpoint.js';
export { digestOf, SALT_BYTES } from './digest.js';
export { Fault } from './fault.js';
export { forkedFrom, Keyring, signHandover } from './keyring.js';
export { leafOf, readLeaf, type Stamp } from './leaf.js';
export { decoderFor, jsonLines, type Line, objectIn } from './lines.js';
export { fromBase64, generateSigningKey, Signer, Verifier } from './note.js';
export {
  consistencySpans,
  inclusionSpans,
  provesConsistency,
  provesInclusion,
  rootBefore,
  type Span,
  subtreesOf,
  type TreeHead,
} from './proof.js';
export { appendLeaf, HASH_BYTES, hashesIn, leafHash, rootOf, type Tree } from './tree.js';
export { type Anchors, type Verified, verifyExport } from './verify-export.js';
