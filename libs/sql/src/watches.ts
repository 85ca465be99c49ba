import { entryIdOf, type Home, type Id, type IntentEntry } from '#libs/contracts';
import type { Database } from './database.js';
import { entriesAbout } from './ledger-reader.js';
import type { Write } from './ledger-writer.js';
import { searchable } from './tables.js';
import { UNENDED } from './watch-schema.js';

export interface Watch extends Home {
  receiptId: Id<'rcpt'>;
  /** The errands that have shown nothing, and when the next may start. */
  round: number;
  runAt: number;
  /** When the sweep looks at it, in case that errand was lost or the checks are over. */
  dueAt: number;
  /** Why the last errand showed nothing. */
  doubt: string | null;
  sealedResponse: Buffer | null;
  traceparent?: string | null;
}

const COLUMNS = [
  'watches.workspace',
  'partition',
  'watches.receipt_id as receiptId',
  'round',
  'run_at as runAt',
  'due_at as dueAt',
  'doubt',
  'sealed_response as sealedResponse',
  'traceparent',
] as const;

/** Opens a watch with the entry that ends its call. One that has the vendor's answer replaces one that has not. */
export function openWatch(watch: Watch, keys: string[]): Write {
  const { workspace, partition, receiptId: receipt_id, sealedResponse, traceparent } = watch;
  const state = { ...progressOf(watch), sealed_response: sealedResponse };
  return async (db) => {
    await db
      .insertInto('watches')
      .values({ workspace, receipt_id, partition, traceparent, ...state })
      .onConflict((conflict) =>
        sealedResponse
          ? conflict.columns(['workspace', 'receipt_id']).doUpdateSet(state)
          : conflict.doNothing(),
      )
      .execute();
    if (keys.length === 0) return;
    await db
      .insertInto('watch_keys')
      .values(keys.map((key) => ({ workspace, key, receipt_id })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  };
}

export class WatchTable {
  constructor(private readonly database: Database) {}

  find(workspace: string, receiptId: Id<'rcpt'>): Promise<Watch | undefined> {
    return this.database.run((db) =>
      db
        .selectFrom('watches')
        .select(COLUMNS)
        .where('workspace', '=', workspace)
        .where('receipt_id', '=', receiptId)
        .executeTakeFirst(),
    );
  }

  /** The newest calls that have one of `keys`. */
  async withKeys(workspace: string, keys: string[], limit: number): Promise<Id<'rcpt'>[]> {
    const rows = await this.database.run((db) =>
      db
        .selectFrom('watch_keys')
        .select('receipt_id')
        .distinct()
        .where('workspace', '=', workspace)
        .where('key', 'in', keys)
        .orderBy('receipt_id', 'desc')
        .limit(limit)
        .execute(),
    );
    return rows.map((row) => row.receipt_id);
  }

  due(now: number, limit: number): Promise<Watch[]> {
    return this.database.run((db) =>
      db
        .selectFrom('watches')
        .select(COLUMNS)
        .where('due_at', '<=', now)
        .orderBy('due_at')
        .limit(limit)
        .execute(),
    );
  }

  /** Moves a watch on to `next.round`, unless another answer has already done so. */
  async advance(next: Watch): Promise<void> {
    await this.database.run((db) =>
      db
        .updateTable('watches')
        .set(progressOf(next))
        .where('workspace', '=', next.workspace)
        .where('receipt_id', '=', next.receiptId)
        .where('round', '=', next.round - 1)
        .execute(),
    );
  }

  /** Gives each watch its next `dueAt`, or forgets it if it has none. One that has changed since is left alone. */
  async reschedule(swept: { watch: Watch; dueAt?: number }[]): Promise<void> {
    if (swept.length === 0) return;
    await this.database.transaction(async (db) => {
      for (const { watch, dueAt } of swept) {
        const unchanged = { workspace: watch.workspace, receipt_id: watch.receiptId, due_at: watch.dueAt };
        await (
          dueAt === undefined
            ? db.deleteFrom('watches').where((row) => row.and(unchanged))
            : db
                .updateTable('watches')
                .set({ due_at: dueAt })
                .where((row) => row.and(unchanged))
        ).execute();
      }
    });
  }

  /** Intents from before `receivedBefore` that nothing has followed. */
  unended(receivedBefore: number, limit: number): Promise<{ partition: number; intent: IntentEntry }[]> {
    return this.database.run(async (db) => {
      const rows = await db
        .selectFrom('receipts')
        .innerJoin('workspaces', 'workspaces.name', 'receipts.workspace')
        .select(['workspace', 'id', 'partition'])
        .where(UNENDED)
        .where('received_at', '<', receivedBefore)
        .where((row) =>
          row.not(
            row.exists(
              row
                .selectFrom('watches')
                .select('round')
                .whereRef('watches.workspace', '=', 'receipts.workspace')
                .whereRef('watches.receipt_id', '=', 'receipts.id'),
            ),
          ),
        )
        .orderBy('received_at')
        .limit(limit)
        .execute();
      const found = [];
      for (const { workspace, id, partition } of rows) {
        const entries = (await entriesAbout(db, workspace, [id])).get(id) ?? [];
        const intent = entries.find(({ entry }) => entry.entryId === entryIdOf(id as Id<'rcpt'>, 'intent'));
        if (intent) found.push({ partition, intent: intent.entry as IntentEntry });
      }
      return found;
    });
  }
}

function progressOf({ round, runAt, dueAt, doubt }: Watch) {
  return { round, run_at: runAt, due_at: dueAt, doubt: doubt && searchable(doubt) };
}
