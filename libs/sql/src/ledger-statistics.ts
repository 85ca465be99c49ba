import { sql } from 'kysely';
import type { Sql } from './tables.js';

/** For each index, the rows in a large ledger, and how many share each longer prefix of its columns. */
const ROWS_BY_PREFIX = {
  ledger_entries: {
    sqlite_autoindex_ledger_entries_1: '1000000 1000000 1',
    sqlite_autoindex_ledger_entries_2: '1000000 1000000 1',
    ledger_entries_by_receipt: '1000000 1000000 2',
    ledger_entries_by_topic: '1000 1000 10 1',
  },
  receipts: {
    sqlite_autoindex_receipts_1: '1000000 1000000 1',
    receipts_in_order: '1000000 1000000 1',
    receipts_by_time: '1000000 1000000 1 1',
    receipts_by_agent: '1000000 1000000 20000 1 1',
    receipts_by_tool: '1000000 1000000 10000 1 1',
    receipts_by_outcome: '1000000 1000000 100000 1 1',
    receipts_by_verification: '1000000 1000000 100000 1 1',
  },
  vendor_ids: { sqlite_autoindex_vendor_ids_1: '1000000 1000000 1 1 1' },
};

/**
 * With no statistics, SQLite takes a workspace to hold ten rows, and so walks all of them by whichever
 * index is at hand. Measured statistics would be those of the empty tables. These fix its plans.
 */
export function describeLedgerToSqlite(db: Sql): Promise<void> {
  return describeToSqlite(db, ROWS_BY_PREFIX);
}

export async function describeToSqlite(
  db: Sql,
  tables: Record<string, Record<string, string>>,
): Promise<void> {
  // The first makes the table of statistics, and the second loads it.
  await sql`analyze sqlite_schema`.execute(db);
  for (const [table, indexes] of Object.entries(tables)) {
    for (const [index, rows] of Object.entries(indexes))
      await sql`insert into sqlite_stat1 values (${table}, ${index}, ${rows})`.execute(db);
  }
  await sql`analyze sqlite_schema`.execute(db);
}
