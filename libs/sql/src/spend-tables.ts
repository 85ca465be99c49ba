import type { ColumnDefinitionBuilder } from 'kysely';
import type { Sql } from './tables.js';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

/** A migration: spend by month, and tokens and cost beside the counts of calls. */
export async function createSpendTables(db: Sql): Promise<void> {
  const scoped = (name: string) => db.schema.createTable(name).addColumn('workspace', 'text', required);
  const counts = [
    'input_tokens',
    'cache_read_tokens',
    'cache_write_tokens',
    'output_tokens',
    'micro_usd',
    'partials',
  ];
  const statements = [
    scoped('settlements')
      .addColumn('id', 'text', required)
      .addColumn('folded_at', 'bigint', required)
      .addPrimaryKeyConstraint('settlements_pk', ['workspace', 'id']),
    db.schema.createIndex('settlements_by_age').on('settlements').column('folded_at'),
    scoped('spend_monthly')
      .addColumn('month', 'text', required)
      .addColumn('account', 'text', required)
      .addColumn('micro_usd', 'bigint', required)
      .addPrimaryKeyConstraint('spend_monthly_pk', ['workspace', 'month', 'account']),
    scoped('usage_dropped')
      .addColumn('day', 'text', required)
      .addColumn('events', 'bigint', required)
      .addPrimaryKeyConstraint('usage_dropped_pk', ['workspace', 'day']),
    ...counts.map((name) =>
      db.schema
        .alterTable('usage_daily')
        .addColumn(name, 'bigint', (column) => column.notNull().defaultTo(0)),
    ),
  ];
  for (const statement of statements) await statement.execute();
}
