import type { RotationEntry } from '#libs/contracts';
import {
  type Anchors,
  type Checkpoint,
  checkpointOf,
  Fault,
  forkedFrom,
  fromBase64,
  Keyring,
  leafHash,
  provesConsistency,
  provesInclusion,
  readLeaf,
  rootBefore,
  rootOf,
  type Verified,
} from '#libs/ledger';
import type { BundleHead, Proven } from './bundle-format.js';
import type { Stamped } from './findings.js';

/** A bundle's checkpoint, once the auditor's keys and earlier checkpoints have borne it out. */
export class SignedTree {
  readonly verified: Verified;
  private readonly checkpoint: Checkpoint;

  constructor(head: BundleHead, { keys, earlier }: Anchors, line: number) {
    const checkpoint = checkpointOf(head.checkpoint);
    if (!checkpoint) throw new Fault('the checkpoint is malformed', line);
    this.checkpoint = checkpoint;
    const { origin, size, root } = checkpoint;
    const keyring = new Keyring(keys);
    for (const rotation of head.rotations) {
      const { position, entry } = this.open(rotation, line);
      const before = position
        ? rootBefore(hashesOf(rotation.proof), position, size)
        : rootOf({ frontier: [] });
      keyring.rotate(entry as RotationEntry, { size: position, root: before }, line);
    }
    const vkey = keyring.checkLatest(checkpoint, line);
    for (const each of earlier) {
      keyring.checkEarlier(each, checkpoint);
      if (each.size === 0) continue;
      const proof = each.size === size ? [] : head.since.find((since) => since.size === each.size)?.proof;
      if (!proof) {
        throw new Fault(
          `the bundle has no proof from the earlier checkpoint of ${each.size} entries; ask for one made with --since`,
        );
      }
      if (!provesConsistency(hashesOf(proof), each, checkpoint)) throw forkedFrom(each);
    }
    this.verified = { origin, size, root: root.toString('base64'), vkey, rotations: keyring.rotations };
  }

  /** Reads a leaf, if its proof holds. */
  open({ position, leaf, proof }: Proven, line: number): Stamped {
    if (!leaf.isWellFormed() || !provesInclusion(hashesOf(proof), leafHash(leaf), position, this.checkpoint))
      throw new Fault(
        `entry ${position} or its proof was edited: they do not give the checkpoint's root`,
        line,
      );
    try {
      const { entry, stamp } = readLeaf(leaf);
      return { position, at: stamp.at, entry };
    } catch {
      throw new Fault(`entry ${position} is not an entry of a Counterfoil ledger`, line);
    }
  }
}

function hashesOf(proof: string[]): Buffer[] {
  return proof.map((hash) => fromBase64(hash) ?? Buffer.alloc(0));
}
