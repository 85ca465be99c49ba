import { fromBase64, type Signer, textOf } from './note.js';
import type { TreeHead } from './proof.js';
import { HASH_BYTES } from './tree.js';

/** A C2SP tlog-checkpoint, read but not yet checked against any key. */
export interface Checkpoint extends TreeHead {
  origin: string;
  note: string;
}

export function signCheckpoint(signer: Signer, origin: string, { size, root }: TreeHead): string {
  return signer.note(origin, `${origin}\n${size}\n${root.toString('base64')}\n`);
}

export function checkpointOf(note: string): Checkpoint | undefined {
  const [, origin, size, encoded] = /^(\S+)\n(0|[1-9]\d{0,14})\n(\S+)\n/.exec(textOf(note)) ?? [];
  const root = fromBase64(encoded ?? '');
  if (origin === undefined || root?.length !== HASH_BYTES) return undefined;
  return { origin, size: Number(size), root, note };
}
