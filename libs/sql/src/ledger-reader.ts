import { type CallEntry, entryIdOf, type Id, type Positioned, type Receipt } from '#libs/contracts';
import { foldReceipt } from '#libs/evidence';
import type { Database } from './database.js';
import { searchable, type Sql } from './tables.js';

const EXPORT_PAGE_SIZE = 1000;

export interface LedgerHead {
  size: number;
  checkpoint: string;
  vkey: string;
}

export interface ReceiptFilter {
  agent?: string;
  tool?: string;
  outcome?: string;
  /** Only receipts that begin before this ledger position. */
  before?: number;
  limit: number;
}

/** The entries about each of `receiptIds`, in ledger order. */
export async function entriesAbout(
  db: Sql,
  workspace: string,
  receiptIds: string[],
): Promise<Map<string, Positioned<CallEntry>[]>> {
  const found = new Map(receiptIds.map((id) => [id, [] as Positioned<CallEntry>[]]));
  if (receiptIds.length === 0) return found;
  const rows = await db
    .selectFrom('ledger_entries')
    .select(['position', 'leaf'])
    .where('workspace', '=', workspace)
    .where('receipt_id', 'in', receiptIds)
    .execute();
  // Sorted here: ORDER BY tempts SQLite to walk the whole workspace by position.
  for (const { position, leaf } of rows.sort((a, b) => a.position - b.position)) {
    const entry = JSON.parse(leaf) as CallEntry;
    found.get(entry.receiptId)?.push({ position, entry });
  }
  return found;
}

export class LedgerReader {
  constructor(private readonly database: Database) {}

  head(workspace: string): Promise<LedgerHead | undefined> {
    return this.database.run((db) =>
      db
        .selectFrom('ledger_heads')
        .select(['size', 'checkpoint', 'vkey'])
        .where('workspace', '=', workspace)
        .executeTakeFirst(),
    );
  }

  /** The first `size` leaves, a page at a time. */
  async *leaves(workspace: string, size: number): AsyncGenerator<string[]> {
    for (let from = 0; from < size; from += EXPORT_PAGE_SIZE) {
      const rows = await this.database.run((db) =>
        db
          .selectFrom('ledger_entries')
          .select('leaf')
          .where('workspace', '=', workspace)
          .where('position', '>=', from)
          .where('position', '<', Math.min(from + EXPORT_PAGE_SIZE, size))
          .orderBy('position')
          .execute(),
      );
      yield rows.map(({ leaf }) => leaf);
    }
  }

  /** The id of a call that was answered by a replay leads to the receipt that it got. */
  receipt(workspace: string, id: Id<'rcpt'>): Promise<Receipt | undefined> {
    return this.database.run(async (db) => {
      const replay = await db
        .selectFrom('ledger_entries')
        .select('receipt_id')
        .where('workspace', '=', workspace)
        .where('entry_id', '=', entryIdOf(id, 'replay'))
        .executeTakeFirst();
      const receiptId = replay?.receipt_id ?? id;
      return foldReceipt((await entriesAbout(db, workspace, [receiptId])).get(receiptId) ?? []);
    });
  }

  /** Newest first. */
  receipts(workspace: string, filter: ReceiptFilter): Promise<Receipt[]> {
    return this.database.run(async (db) => {
      let query = db.selectFrom('receipts').select('id').where('workspace', '=', workspace);
      for (const column of ['agent', 'tool', 'outcome'] as const) {
        if (filter[column] !== undefined) query = query.where(column, '=', searchable(filter[column]));
      }
      if (filter.before !== undefined) query = query.where('position', '<', filter.before);
      const rows = await query.orderBy('position', 'desc').limit(filter.limit).execute();
      const entries = await entriesAbout(
        db,
        workspace,
        rows.map(({ id }) => id),
      );
      return [...entries.values()].flatMap((each) => foldReceipt(each) ?? []);
    });
  }

  async sealedArguments(workspace: string, id: string): Promise<Buffer | undefined> {
    const row = await this.database.run((db) =>
      db
        .selectFrom('receipts')
        .select('sealed_arguments')
        .where('workspace', '=', workspace)
        .where('id', '=', id)
        .executeTakeFirst(),
    );
    return row?.sealed_arguments ?? undefined;
  }

  async sealedResult(workspace: string, id: string): Promise<Buffer | undefined> {
    const row = await this.database.run((db) =>
      db
        .selectFrom('results')
        .select('sealed')
        .where('workspace', '=', workspace)
        .where('receipt_id', '=', id)
        .executeTakeFirst(),
    );
    return row?.sealed;
  }
}
