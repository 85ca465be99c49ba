import {
  type CallEntry,
  type Entry,
  entryIdOf,
  type Id,
  type Positioned,
  type Receipt,
} from '#libs/contracts';
import { foldReceipt } from '#libs/evidence';
import { readLeaf } from '#libs/ledger';
import type { Database } from './database.js';
import type { ReceiptFilter } from './ledger-search.js';
import { searchReceipts } from './ledger-walks.js';
import type { Sql } from './tables.js';

// Small enough that a page dies young: V8 keeps larger strings until a full collection.
const EXPORT_PAGE_SIZE = 100;

export interface LedgerHead {
  size: number;
  checkpoint: string;
  vkey: string;
}

type Topic = 'rotation' | 'expiry' | `snapshot:${number}`;

interface Reach {
  /** Only entries below this position. */
  below: number;
  newest?: number;
}

export function topicOf(entry: Entry): Topic | null {
  if (entry.kind === 'rotation' || entry.kind === 'expiry') return entry.kind;
  const applies = entry.kind === 'change' && entry.change.action === 'workspace_applied';
  return applies ? `snapshot:${entry.change.snapshotVersion as number}` : null;
}

/** The entries on one topic, in ledger order. */
export async function entriesOn<E extends Exclude<Entry, CallEntry>>(
  db: Sql,
  workspace: string,
  topic: Topic,
  { below, newest = Number.MAX_SAFE_INTEGER }: Reach,
): Promise<Positioned<E>[]> {
  const rows = await db
    .selectFrom('ledger_entries')
    .select(['position', 'leaf'])
    .where('workspace', '=', workspace)
    .where('topic', '=', topic)
    .where('position', '<', below)
    .orderBy('position', 'desc')
    .limit(newest)
    .execute();
  return rows.reverse().map(({ position, leaf }) => ({ position, entry: readLeaf(leaf).entry as E }));
}

/** How many of the first `size` entries were recorded before `time`, by binary search. */
export async function positionAt(db: Sql, workspace: string, size: number, time: string): Promise<number> {
  let [low, high] = [0, size];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const { leaf } = await db
      .selectFrom('ledger_entries')
      .select('leaf')
      .where('workspace', '=', workspace)
      .where('position', '=', middle)
      .executeTakeFirstOrThrow();
    if (readLeaf(leaf).stamp.at < time) low = middle + 1;
    else high = middle;
  }
  return low;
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
    const entry = readLeaf(leaf).entry as CallEntry;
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

  heads(): Promise<{ workspace: string; checkpoint: string }[]> {
    return this.database.run((db) =>
      db.selectFrom('ledger_heads').select(['workspace', 'checkpoint']).execute(),
    );
  }

  entriesAbout(workspace: string, receiptIds: string[]): Promise<Map<string, Positioned<CallEntry>[]>> {
    return this.database.run((db) => entriesAbout(db, workspace, receiptIds));
  }

  entriesOn<E extends Exclude<Entry, CallEntry>>(
    workspace: string,
    topic: Topic,
    reach: Reach,
  ): Promise<Positioned<E>[]> {
    return this.database.run((db) => entriesOn<E>(db, workspace, topic, reach));
  }

  positionAt(workspace: string, size: number, time: string): Promise<number> {
    return this.database.run((db) => positionAt(db, workspace, size, time));
  }

  /** The leaves below position `size`, a page at a time. */
  async *leaves(workspace: string, size: number, start = 0): AsyncGenerator<string[]> {
    for (let from = start; from < size; from += EXPORT_PAGE_SIZE) {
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
      const ids = await searchReceipts(db, this.database.dialect, workspace, filter);
      const entries = await entriesAbout(db, workspace, ids);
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
