import type { RotationEntry } from '#libs/contracts';
import type { Checkpoint } from './checkpoint.js';
import { Fault } from './fault.js';
import { type Signer, textOf, Verifier } from './note.js';
import type { TreeHead } from './proof.js';

/** The old key's word that `to` carries on from exactly this history. No checkpoint can be read as one. */
export function signHandover(old: Signer, origin: string, before: TreeHead, to: string): string {
  return old.note(origin, handoverText(before, to));
}

function handoverText({ size, root }: TreeHead, to: string): string {
  return `counterfoil key handover 1\n${to}\n${size}\n${root.toString('base64')}\n`;
}

/**
 * The keys that an auditor has reason to believe. Trust runs forwards from a given key along each
 * handover, and backwards from the last key, whose checkpoint covers the entries that name the others.
 */
export class Keyring {
  private readonly vouched: Set<string>;
  /** Each key that the ledger names, oldest first. */
  private readonly lineage: Verifier[] = [];

  constructor(private readonly given: Verifier[]) {
    this.vouched = new Set(given.map(({ vkey }) => vkey));
  }

  get rotations(): number {
    return Math.max(this.lineage.length - 1, 0);
  }

  /** Takes in the ledger's next rotation. `before` is the tree up to that entry. */
  rotate({ from, to, handover }: Partial<RotationEntry>, before: TreeHead, line: number): void {
    const [old, next] = [Verifier.of(String(from)), Verifier.of(String(to))];
    if (!old || !next || (this.lineage.at(-1) ?? old).vkey !== old.vkey)
      throw new Fault(`entry ${before.size} does not rotate from the key that was in use`, line);
    if (this.lineage.length === 0) this.lineage.push(old);
    this.lineage.push(next);
    if (handover === undefined) return;
    if (
      typeof handover !== 'string' ||
      textOf(handover) !== handoverText(before, next.vkey) ||
      !old.signed(handover)
    )
      throw new Fault(`the old key did not sign the handover in entry ${before.size} for this history`, line);
    if (this.vouched.has(old.vkey)) this.vouched.add(next.vkey);
  }

  /** Gives the key that signed the file's own checkpoint. A retired key will not do. */
  checkLatest(checkpoint: Checkpoint, line: number): string {
    const current = this.lineage.at(-1);
    const signer = (current ? [current] : this.given).find((key) => signs(key, checkpoint));
    if (!signer) {
      const key = current ? 'the key that the ledger last rotated to' : 'the given key';
      throw new Fault(`the checkpoint of ${checkpoint.origin} is not signed by ${key}`, line);
    }
    if (!this.vouched.has(signer.vkey))
      throw new Fault(
        `the checkpoint is signed by ${signer.vkey}, and no handover leads there from the given key`,
        line,
      );
    return signer.vkey;
  }

  /** Call it once the latest checkpoint has passed. It leaves the comparison of roots to the caller. */
  checkEarlier(earlier: Checkpoint, latest: Checkpoint): void {
    const isOurs = [latest, ...this.lineage].some(({ origin }) => origin === earlier.origin);
    if (!isOurs) throw new Fault(`the earlier checkpoint is of another ledger, ${earlier.origin}`);
    if (earlier.size > latest.size) {
      throw new Fault(
        `the tail was cut, or the file is out of date: it ends after ${latest.size} entries, and an earlier checkpoint covers ${earlier.size}`,
      );
    }
    if (![...this.given, ...this.lineage].some((key) => signs(key, earlier)))
      throw new Fault(
        `the earlier checkpoint of ${earlier.size} entries is not signed by a key of this ledger`,
      );
  }
}

export function forkedFrom({ size }: Checkpoint): Fault {
  return new Fault(
    `the ledger has forked: its first ${size} entries are not those that an earlier checkpoint covers`,
  );
}

function signs(key: Verifier, { origin, note }: Checkpoint): boolean {
  return key.origin === origin && key.signed(note);
}
