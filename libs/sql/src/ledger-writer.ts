import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { CallEntry, Entry, Positioned, Receipt } from '#libs/contracts';
import { endingEntryOf, foldReceipt } from '#libs/evidence';
import { appendLeaf, HASH_BYTES, leafOf, rootOf, type Signer, type Tree } from '#libs/ledger';
import type { Database } from './database.js';
import { entriesAbout, type LedgerHead } from './ledger-reader.js';
import { searchable, type Sql, type Tables } from './tables.js';

const SWEEP_SIZE = 1000;

/** An entry, and what is kept beside it. */
export interface Addition {
  entry: Entry;
  /** Kept from the first entry about a call. */
  sealedArguments?: Buffer;
  sealedResult?: { sealed: Buffer; expiresAt: number };
  /** Writes to other tables, made in the same transaction and only if the entry is new. */
  alongside?: Write;
}

export type Write = (db: Sql) => Promise<unknown>;

type CallAddition = Addition & { entry: CallEntry };

export class LedgerWriter {
  constructor(
    private readonly database: Database,
    private readonly signer: Signer,
  ) {}

  /**
   * Appends the entries that are new and signs a checkpoint, in one transaction under the head's lock.
   * Gives the receipt, as it now stands, of every call that `additions` concern.
   */
  append(
    workspace: string,
    additions: Addition[],
  ): Promise<{ head: LedgerHead; receipts: Map<string, Receipt> }> {
    return this.database.transaction(async (db) => {
      const { origin, size, frontier, vkey } = await this.lockHead(db, workspace);
      assert(
        vkey === this.signer.vkey(origin),
        `the ledger of ${workspace} was begun with another signing key`,
      );
      const tree: Tree = { size, frontier: hashesIn(frontier) };
      const receiptIds = [...new Set(additions.filter(isAboutCall).map(({ entry }) => entry.receiptId))];
      const history = await entriesAbout(db, workspace, receiptIds);
      const seen = new Set([...history.values()].flat().map(({ entry }) => entry.entryId));
      for (const entryId of await knownAmong(
        db,
        workspace,
        additions.filter((each) => !isAboutCall(each)),
      ))
        seen.add(entryId);

      const rows: Tables['ledger_entries'][] = [];
      const fresh: CallAddition[] = [];
      for (const addition of additions) {
        const { entry } = addition;
        if (seen.has(entry.entryId)) continue;
        if (addition.alongside) await addition.alongside(db);
        seen.add(entry.entryId);
        const position = tree.size;
        const leaf = leafOf(entry);
        const receiptId = isAboutCall(addition) ? addition.entry.receiptId : null;
        rows.push({
          workspace,
          position,
          entry_id: entry.entryId,
          receipt_id: receiptId,
          leaf,
          hashes: Buffer.concat(appendLeaf(tree, leaf)),
        });
        if (!isAboutCall(addition)) continue;
        // From the leaf, so that the receipt given now is the one that is read later.
        history.get(addition.entry.receiptId)?.push({ position, entry: JSON.parse(leaf) as CallEntry });
        fresh.push(addition);
      }

      const receipts = new Map<string, Receipt>();
      for (const receipt of [...history.values()].map(foldReceipt))
        if (receipt) receipts.set(receipt.id, receipt);
      if (rows.length > 0) await db.insertInto('ledger_entries').values(rows).execute();
      await keepBeside(db, workspace, fresh, history, receipts);
      const checkpoint = this.signer.checkpoint(origin, tree.size, rootOf(tree));
      await db
        .updateTable('ledger_heads')
        .set({ size: tree.size, frontier: Buffer.concat(tree.frontier), checkpoint })
        .where('workspace', '=', workspace)
        .execute();
      return { head: { size: tree.size, checkpoint, vkey }, receipts };
    });
  }

  /** Deletes results that no claim can ask for any more. */
  async sweepResults(now: number): Promise<void> {
    for (let deleted = SWEEP_SIZE; deleted === SWEEP_SIZE;) {
      const { numDeletedRows } = await this.database.run((db) =>
        db
          .deleteFrom('results')
          .where((row) =>
            row(
              row.refTuple('workspace', 'receipt_id'),
              'in',
              row
                .selectFrom('results')
                .select(['workspace', 'receipt_id'])
                .where('expires_at', '<', now)
                .limit(SWEEP_SIZE)
                .$asTuple('workspace', 'receipt_id'),
            ),
          )
          .executeTakeFirstOrThrow(),
      );
      deleted = Number(numDeletedRows);
    }
  }

  // An upsert, because it takes the lock in both databases, and begins the ledger if there is none.
  private lockHead(db: Sql, workspace: string): Promise<Tables['ledger_heads']> {
    const origin = `counterfoil/${workspace}/${randomBytes(8).toString('hex')}`;
    return db
      .insertInto('ledger_heads')
      .values({
        workspace,
        origin,
        size: 0,
        frontier: Buffer.alloc(0),
        checkpoint: '',
        vkey: this.signer.vkey(origin),
      })
      .onConflict((conflict) =>
        conflict.column('workspace').doUpdateSet((row) => ({ size: row.ref('ledger_heads.size') })),
      )
      .returningAll()
      .executeTakeFirstOrThrow();
  }
}

function isAboutCall(addition: Addition): addition is CallAddition {
  return 'receiptId' in addition.entry;
}

function hashesIn(bytes: Buffer): Buffer[] {
  return Array.from({ length: bytes.length / HASH_BYTES }, (_, at) =>
    bytes.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES),
  );
}

async function knownAmong(db: Sql, workspace: string, additions: Addition[]): Promise<string[]> {
  if (additions.length === 0) return [];
  const entryIds = additions.map(({ entry }) => entry.entryId);
  const rows = await db
    .selectFrom('ledger_entries')
    .select('entry_id')
    .where('workspace', '=', workspace)
    .where('entry_id', 'in', entryIds)
    .execute();
  return rows.map((row) => row.entry_id);
}

// One row a receipt in each statement: PostgreSQL refuses an upsert that meets a row twice.
async function keepBeside(
  db: Sql,
  workspace: string,
  fresh: CallAddition[],
  history: Map<string, Positioned<CallEntry>[]>,
  receipts: Map<string, Receipt>,
): Promise<void> {
  const folds = new Map<string, Tables['receipts']>();
  const results = new Map<string, Tables['results']>();
  for (const { entry, sealedArguments, sealedResult } of fresh) {
    const id = entry.receiptId;
    // A replay must give the result that belongs to the receipt's outcome.
    if (sealedResult && endingEntryOf(history.get(id) ?? [])?.entryId === entry.entryId)
      results.set(id, {
        workspace,
        receipt_id: id,
        sealed: sealedResult.sealed,
        expires_at: sealedResult.expiresAt,
      });
    const receipt = receipts.get(id);
    if (!receipt) continue;
    const { agent, tool, outcome, verification, vendorRequestId, positions } = receipt;
    folds.set(id, {
      workspace,
      id,
      position: positions[0] ?? 0,
      agent,
      tool: searchable(tool),
      outcome,
      verification,
      vendor_request_id: vendorRequestId === undefined ? null : searchable(vendorRequestId),
      received_at: Date.parse(receipt.receivedAt),
      sealed_arguments: folds.get(id)?.sealed_arguments ?? sealedArguments ?? null,
    });
  }
  if (folds.size > 0) {
    await db
      .insertInto('receipts')
      .values([...folds.values()])
      .onConflict((conflict) =>
        conflict.columns(['workspace', 'id']).doUpdateSet((row) => ({
          outcome: row.ref('excluded.outcome'),
          verification: row.ref('excluded.verification'),
          vendor_request_id: row.ref('excluded.vendor_request_id'),
        })),
      )
      .execute();
  }
  if (results.size > 0) {
    await db
      .insertInto('results')
      .values([...results.values()])
      .onConflict((conflict) =>
        conflict
          .columns(['workspace', 'receipt_id'])
          .doUpdateSet((row) => ({ sealed: row.ref('excluded.sealed') })),
      )
      .execute();
  }
}
