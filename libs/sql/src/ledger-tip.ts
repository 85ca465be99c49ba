import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { Entry } from '#libs/contracts';
import {
  appendLeaf,
  hashesIn,
  leafOf,
  rootOf,
  signCheckpoint,
  type Signer,
  signHandover,
  type Tree,
  type TreeHead,
} from '#libs/ledger';
import { type LedgerHead, topicOf } from './ledger-reader.js';
import type { Sql, Tables } from './tables.js';

export interface Signing {
  /** Each ledger is signed by the one that its head names. A new ledger takes the last. */
  signers: Signer[];
  /** Set after a restore from backup. Each ledger moves to an origin that ends with it. */
  restoreLabel?: string;
  now?: () => number;
}

/** The end of one ledger, locked until the transaction ends. */
export class LedgerTip {
  private readonly tree: Tree;
  private readonly rows: Tables['ledger_entries'][] = [];
  /** Never before the last entry's, whichever replica's clock is behind. */
  private readonly at: string;

  private constructor(
    private readonly db: Sql,
    private readonly signing: Signing,
    private readonly head: Tables['ledger_heads'],
  ) {
    this.tree = { size: head.size, frontier: hashesIn(head.frontier) };
    const now = new Date(signing.now?.() ?? Date.now()).toISOString();
    this.at = now > head.last_at ? now : head.last_at;
  }

  // An upsert, because it takes the lock in both databases, and begins the ledger if there is none.
  static async lock(db: Sql, workspace: string, signing: Signing): Promise<LedgerTip> {
    const suffix = signing.restoreLabel === undefined ? '' : `/${signing.restoreLabel}`;
    const origin = `counterfoil/${workspace}/${randomBytes(8).toString('hex')}${suffix}`;
    const vkey = (signing.signers.at(-1) as Signer).vkey(origin);
    const empty = { size: 0, frontier: Buffer.alloc(0), checkpoint: '', last_hash: '', last_at: '' };
    const head = await db
      .insertInto('ledger_heads')
      .values({ workspace, origin, vkey, ...empty })
      .onConflict((conflict) =>
        conflict.column('workspace').doUpdateSet((row) => ({ size: row.ref('ledger_heads.size') })),
      )
      .returningAll()
      .executeTakeFirstOrThrow();
    const tip = new LedgerTip(db, signing, head);
    // The old origin may have signed entries that the backup lacks, so it must never sign again.
    if (!head.origin.endsWith(suffix) && tip.signer)
      tip.rotate(tip.signer, 'restore', head.origin.split('/', 3).join('/') + suffix);
    return tip;
  }

  get origin(): string {
    return this.head.origin;
  }

  /** Leaves out what has been pushed. */
  get storedSize(): number {
    return this.head.size;
  }

  get vkey(): string {
    return this.head.vkey;
  }

  /** The ledger's key, if this replica holds it. */
  get signer(): Signer | undefined {
    return this.signing.signers.find((each) => each.owns(this.vkey));
  }

  push(entry: Entry): { position: number; leaf: string } {
    const { head, tree, at } = this;
    const position = tree.size;
    const leaf = leafOf(entry, { position, at, previous: head.last_hash || undefined });
    const hashes = appendLeaf(tree, leaf);
    [head.last_hash, head.last_at] = [(hashes[0] as Buffer).toString('base64'), at];
    this.rows.push({
      workspace: head.workspace,
      position,
      entry_id: entry.entryId,
      receipt_id: 'receiptId' in entry ? entry.receiptId : null,
      topic: topicOf(entry),
      leaf,
      hashes: Buffer.concat(hashes),
    });
    return { position, leaf };
  }

  /** Passes the ledger to `next`. Where the old key is lost, there is no handover. */
  rotate(next: Signer, by: string, origin = this.origin): void {
    const { head, tree } = this;
    const [from, to] = [head.vkey, next.vkey(origin)];
    const handover = this.signer && signHandover(this.signer, head.origin, this.treeHead(), to);
    const entryId = `rotation:${tree.size}`;
    this.push({ format: 1, kind: 'rotation', entryId, workspace: head.workspace, by, from, to, handover });
    [head.origin, head.vkey] = [origin, to];
  }

  /** Writes what was pushed, under a new checkpoint. */
  async seal(): Promise<LedgerHead> {
    const { db, signer, tree, rows } = this;
    const { workspace, ...head } = this.head;
    assert(
      signer,
      `the ledger of ${workspace} is signed by ${head.vkey}, which is not among the signing keys`,
    );
    if (rows.length > 0) await db.insertInto('ledger_entries').values(rows).execute();
    const checkpoint = signCheckpoint(signer, head.origin, this.treeHead());
    await db
      .updateTable('ledger_heads')
      .set({ ...head, size: tree.size, frontier: Buffer.concat(tree.frontier), checkpoint })
      .where('workspace', '=', workspace)
      .execute();
    return { size: tree.size, checkpoint, vkey: head.vkey };
  }

  private treeHead(): TreeHead {
    return { size: this.tree.size, root: rootOf(this.tree) };
  }
}
