import type { CallEntry, Entry, Holdings, Positioned, Receipt, RotationEntry } from '#libs/contracts';
import { endingEntryOf, foldReceipt } from '#libs/evidence';
import { readLeaf } from '#libs/ledger';
import type { Database } from './database.js';
import { keepHoldings } from './holdings.js';
import { dueToExpire, erase } from './ledger-erasure.js';
import { entriesAbout, entriesOn, type LedgerHead } from './ledger-reader.js';
import { indexVendorIds } from './ledger-search.js';
import { LedgerTip, type Signing } from './ledger-tip.js';
import { searchable, type Sql, type Tables } from './tables.js';

const DAY_MS = 24 * 60 * 60_000;
const SWEEP_SIZE = 1000;

/** An entry, and what is kept beside it. */
export interface Addition {
  entry: Entry;
  /** Kept from the first entry about a call. */
  sealedArguments?: Buffer;
  sealedResult?: { sealed: Buffer; expiresAt: number };
  /** On an intent or an outcome. */
  holdings?: Holdings;
  /** The id of what the call made or changed. It can be searched for, but is no part of the entry. */
  vendorObjectId?: string;
  /** Writes to other tables, made in the same transaction and only if the entry is new. */
  alongside?: Write;
}

export type Write = (db: Sql) => Promise<unknown>;

type CallAddition = Addition & { entry: CallEntry };

/** What one commit did to a receipt. */
export interface ReceiptChange {
  entries: CallEntry[];
  before?: Receipt;
  after: Receipt;
}

export type KeyRotation =
  | { kind: 'rotated'; from: string; to: string; handedOver: boolean }
  | { kind: 'no_new_key' }
  | { kind: 'old_key_missing' };

export class LedgerWriter {
  constructor(
    private readonly database: Database,
    private readonly signing: Signing,
    private readonly observe?: (change: ReceiptChange) => void,
  ) {}

  /**
   * Appends the entries that are new and signs a checkpoint, in one transaction under the head's lock.
   * Gives the receipt, as it now stands, of every call that `additions` concern.
   */
  async append(
    workspace: string,
    additions: Addition[],
  ): Promise<{ head: LedgerHead; receipts: Map<string, Receipt> }> {
    const { changes, ...appended } = await this.database.transaction(async (db) => {
      const tip = await LedgerTip.lock(db, workspace, this.signing);
      const receiptIds = [...new Set(additions.filter(isAboutCall).map(({ entry }) => entry.receiptId))];
      const history = await entriesAbout(db, workspace, receiptIds);
      const seen = new Set([...history.values()].flat().map(({ entry }) => entry.entryId));
      for (const entryId of await knownAmong(
        db,
        workspace,
        additions.filter((each) => !isAboutCall(each)),
      ))
        seen.add(entryId);

      const fresh: CallAddition[] = [];
      for (const addition of additions) {
        const { entry } = addition;
        if (seen.has(entry.entryId)) continue;
        if (addition.alongside) await addition.alongside(db);
        seen.add(entry.entryId);
        const { position, leaf } = tip.push(entry);
        if (!isAboutCall(addition)) continue;
        // From the leaf, so that the receipt given now is the one that is read later.
        history.get(addition.entry.receiptId)?.push({ position, entry: readLeaf(leaf).entry as CallEntry });
        fresh.push(addition);
      }

      const receipts = new Map<string, Receipt>();
      for (const receipt of [...history.values()].map(foldReceipt))
        if (receipt) receipts.set(receipt.id, receipt);
      await keepBeside(db, workspace, fresh, history, receipts);
      await keepHoldings(db, workspace, fresh, history);
      await indexVendorIds(db, fresh, receipts);
      // Erased again with each later entry, so that an answer still on its way is not kept either.
      const erased = receiptIds.filter((id) =>
        history.get(id)?.some(({ entry }) => entry.kind === 'erasure'),
      );
      await erase(db, workspace, erased);
      const changes = changesFrom(tip.storedSize, history, receipts);
      return { head: await tip.seal(), receipts, changes };
    });
    for (const change of changes) this.observe?.(change);
    return appended;
  }

  /** Passes the ledger to the last of the signing keys that it has never used. */
  rotateKey(workspace: string, by: string, lost = false): Promise<KeyRotation> {
    return this.database.transaction(async (db) => {
      const tip = await LedgerTip.lock(db, workspace, this.signing);
      const { vkey: from, signer: old } = tip;
      const past = await entriesOn<RotationEntry>(db, workspace, 'rotation', { below: tip.storedSize });
      const used = [from, ...past.map(({ entry }) => entry.from)];
      const next = this.signing.signers.findLast((signer) => !used.some((vkey) => signer.owns(vkey)));
      if (!old && !(lost && next)) return { kind: next ? 'old_key_missing' : 'no_new_key' };
      if (next) tip.rotate(next, by);
      const { vkey: to } = await tip.seal();
      return next ? { kind: 'rotated', from, to, handedOver: old !== undefined } : { kind: 'no_new_key' };
    });
  }

  /** Erases the arguments and results of one batch of calls older than `keptDays`. Gives how many. */
  expire(workspace: string, keptDays: number): Promise<number> {
    return this.database.transaction(async (db) => {
      const tip = await LedgerTip.lock(db, workspace, this.signing);
      // By the clock, which an entry's time may be ahead of.
      const cutoff = new Date((this.signing.now ?? Date.now)() - keptDays * DAY_MS).toISOString();
      const due = await dueToExpire(db, workspace, tip.storedSize, cutoff);
      const last = due.at(-1);
      if (last) {
        const below = last.position + 1;
        tip.push({ format: 1, kind: 'expiry', entryId: `expiry:${below}`, workspace, below, keptDays });
        await erase(
          db,
          workspace,
          due.map(({ id }) => id),
        );
      }
      await tip.seal();
      return due.length;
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
}

function isAboutCall(addition: Addition): addition is CallAddition {
  return 'receiptId' in addition.entry;
}

function changesFrom(
  storedSize: number,
  history: Map<string, Positioned<CallEntry>[]>,
  receipts: Map<string, Receipt>,
): ReceiptChange[] {
  return [...receipts].flatMap(([id, after]) => {
    const all = history.get(id) ?? [];
    const stored = all.filter(({ position }) => position < storedSize);
    const entries = all.slice(stored.length).map(({ entry }) => entry);
    return entries.length > 0 ? { entries, before: foldReceipt(stored), after } : [];
  });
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
    const { agent, tool, outcome, verification, positions } = receipt;
    folds.set(id, {
      workspace,
      id,
      position: positions[0] ?? 0,
      agent,
      case_id: receipt.caseId ?? null,
      tool: searchable(tool),
      outcome,
      verification,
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
