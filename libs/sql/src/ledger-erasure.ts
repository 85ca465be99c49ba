import type { ExpiryEntry, Id } from '#libs/contracts';
import { entriesOn, positionAt } from './ledger-reader.js';
import type { Sql } from './tables.js';

const EXPIRY_BATCH_SIZE = 1000;

/** Removes what is kept beside these calls. Their leaves hold only digests, so no proof changes. */
export async function erase(db: Sql, workspace: string, receiptIds: string[]): Promise<void> {
  if (receiptIds.length === 0) return;
  await db
    .updateTable('receipts')
    .set({ sealed_arguments: null })
    .where('workspace', '=', workspace)
    .where('id', 'in', receiptIds)
    .execute();
  await db
    .updateTable('watches')
    .set({ sealed_response: null })
    .where('workspace', '=', workspace)
    .where('receipt_id', 'in', receiptIds as Id<'rcpt'>[])
    .execute();
  await db
    .deleteFrom('results')
    .where('workspace', '=', workspace)
    .where('receipt_id', 'in', receiptIds)
    .execute();
}

/** The next batch of calls that were first recorded before `time`, and that no expiry covers yet. */
export async function dueToExpire(
  db: Sql,
  workspace: string,
  size: number,
  time: string,
): Promise<{ id: string; position: number }[]> {
  const [last] = await entriesOn<ExpiryEntry>(db, workspace, 'expiry', { below: size, newest: 1 });
  return db
    .selectFrom('receipts')
    .select(['id', 'position'])
    .where('workspace', '=', workspace)
    .where('position', '>=', last?.entry.below ?? 0)
    .where('position', '<', await positionAt(db, workspace, size, time))
    .orderBy('position')
    .limit(EXPIRY_BATCH_SIZE)
    .execute();
}
