import { type Checkpoint, checkpointOf } from './checkpoint.js';
import { Fault } from './fault.js';
import { forkedFrom, Keyring } from './keyring.js';
import type { Stamp } from './leaf.js';
import { type Line, objectIn } from './lines.js';
import type { Verifier } from './note.js';
import { appendLeaf, rootOf, type Tree } from './tree.js';

/** What the auditor brings: keys from a source they trust, and any checkpoints they kept. */
export interface Anchors {
  keys: Verifier[];
  earlier: Checkpoint[];
}

export interface Verified {
  origin: string;
  size: number;
  /** Base64. */
  root: string;
  /** The key that signed the checkpoint. */
  vkey: string;
  rotations: number;
}

/** Checks an export in one pass, holding one line at a time. Throws the first `Fault`. */
export async function verifyExport(
  lines: AsyncIterable<Line>,
  { keys, earlier }: Anchors,
): Promise<Verified> {
  const replay = new Replay(new Keyring(keys), earlier);
  let verified: Verified | undefined;
  for await (const { number, record } of lines) {
    if (verified) throw new Fault('it comes after the checkpoint, so nothing vouches for it', number);
    if (typeof record.leaf === 'string' && !('checkpoint' in record)) replay.append(record.leaf, number);
    else if (typeof record.checkpoint === 'string' && !('leaf' in record))
      verified = replay.close(record.checkpoint, number);
    else throw new Fault('it is neither a {leaf} nor a {checkpoint}', number);
  }
  if (!verified) throw new Fault(`the file ends after ${replay.tree.size} entries, with no checkpoint`);
  return verified;
}

/** Builds the tree again. The root decides; the stamps in the leaves only say where a fault lies. */
class Replay {
  readonly tree: Tree = { size: 0, frontier: [] };
  private readonly wanted: Set<number>;
  private readonly roots = new Map([[0, rootOf(this.tree)]]);
  private last?: { hash: string; line: number; stamp?: Partial<Stamp> };

  constructor(
    private readonly keyring: Keyring,
    private readonly earlier: Checkpoint[],
  ) {
    this.wanted = new Set(earlier.map(({ size }) => size));
  }

  append(leaf: string, line: number): void {
    const { tree } = this;
    const entry = leaf.isWellFormed() ? objectIn(leaf) : undefined;
    if (!entry) throw new Fault(`entry ${tree.size} was edited: it is not a JSON object`, line);
    const stamp = entry.log as Partial<Stamp> | undefined;
    if (stamp ?? this.last?.stamp) this.checkStamp(stamp ?? {}, line);
    if (entry.kind === 'rotation') this.keyring.rotate(entry, { size: tree.size, root: rootOf(tree) }, line);
    this.last = { hash: (appendLeaf(tree, leaf)[0] as Buffer).toString('base64'), line, stamp };
    if (this.wanted.has(tree.size)) this.roots.set(tree.size, rootOf(tree));
  }

  close(note: string, line: number): Verified {
    const { tree, keyring, last } = this;
    const latest = checkpointOf(note);
    if (!latest) throw new Fault('the checkpoint is malformed', line);
    const vkey = keyring.checkLatest(latest, line);
    const { origin, size, root } = latest;
    if (size !== tree.size) {
      const cause = size > tree.size ? 'removed' : 'added';
      throw new Fault(
        `entries were ${cause}: the checkpoint covers ${size}, and the file holds ${tree.size}`,
        line,
      );
    }
    if (!root.equals(rootOf(tree))) {
      const cause = last?.stamp
        ? `entry ${size - 1} was edited, alone or with a run of entries before it`
        : 'an entry was edited or moved';
      throw new Fault(
        `${cause}: the entries do not give the checkpoint's root`,
        last?.stamp ? last.line : line,
      );
    }
    for (const each of this.earlier) {
      keyring.checkEarlier(each, latest);
      if (!this.roots.get(each.size)?.equals(each.root)) throw forkedFrom(each);
    }
    return { origin, size, root: root.toString('base64'), vkey, rotations: keyring.rotations };
  }

  private checkStamp({ position, previous, at }: Partial<Stamp>, line: number): void {
    const { tree, last } = this;
    if (typeof position !== 'number')
      throw new Fault(`entry ${tree.size} was edited: it has no position`, line);
    if (position !== tree.size)
      throw new Fault(`entry ${tree.size} was removed or moved: entry ${position} is in its place`, line);
    if (!last) return;
    if (previous !== last.hash)
      throw new Fault(
        `entry ${position - 1} was edited, or else the hash that entry ${position} holds of it`,
        last.line,
      );
    // A bundle's claim to hold a whole period rests on this order.
    if (typeof at !== 'string' || at < (last.stamp?.at ?? ''))
      throw new Fault(
        `entry ${position} was edited or backdated: its time is before that of the last entry`,
        line,
      );
  }
}
