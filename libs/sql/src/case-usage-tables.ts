import { type ColumnDefinitionBuilder, type CreateTableBuilder, sql } from 'kysely';
import { describeToSqlite } from './ledger-statistics.js';
import type { Dialect, Sql } from './tables.js';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

const KEY = ['workspace', 'case_id', 'binding', 'day', 'agent', 'kind', 'name'] as const;
const COUNTS = [
  'calls',
  'failures',
  'partials',
  'duration_ms',
  'input_tokens',
  'cache_read_tokens',
  'cache_write_tokens',
  'output_tokens',
  'micro_usd',
];

/** A migration: receipts and usage by case. */
export async function addCaseUsage(db: Sql, dialect: Dialect): Promise<void> {
  await db.schema.alterTable('receipts').addColumn('case_id', 'text').execute();
  // Partial, so that a call on no case pays nothing for it.
  await db.schema
    .createIndex('receipts_by_case')
    .on('receipts')
    .columns(['workspace', 'case_id', 'received_at', 'position'])
    .where(sql<boolean>`case_id is not null`)
    .execute();
  if (dialect === 'sqlite')
    await describeToSqlite(db, { receipts: { receipts_by_case: '1000000 1000000 10 1 1' } });

  let table: CreateTableBuilder<string, string> = db.schema.createTable('case_usage');
  for (const name of KEY) table = table.addColumn(name, 'text', required);
  for (const name of COUNTS) table = table.addColumn(name, 'bigint', required);
  await table.addPrimaryKeyConstraint('case_usage_pk', [...KEY]).execute();
}
