import { randomUUID } from 'node:crypto';
import { type ColumnDefinitionBuilder, sql } from 'kysely';
import { createApprovalTables } from './approval-tables.js';
import { addCaseUsage } from './case-usage-tables.js';
import { createCaseTables } from './case-tables.js';
import { createConnectionTables } from './connection-tables.js';
import { createGrantTable } from './grant-schema.js';
import { createHoldingTables } from './holding-tables.js';
import type { Migration } from './migrator.js';
import { createSessionTable } from './session-tables.js';
import { createSpendTables } from './spend-tables.js';
import { addKeyExpiry } from './key-expiry.js';
import { describeLedgerToSqlite } from './ledger-statistics.js';
import type { Dialect, Sql } from './tables.js';
import { addWatchTrace, createWatchTables } from './watch-schema.js';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

/** Only ever add to this list: a released step has already run on someone's data. `Migration` says what a step may do. */
export const MIGRATIONS: Migration[] = [
  createTables,
  createSpendTables,
  createApprovalTables,
  createWatchTables,
  addKeyExpiry,
  createGrantTable,
  addCaseUsage,
  createCaseTables,
  createConnectionTables,
  createSessionTable,
  addWatchTrace,
  createHoldingTables,
];

async function createTables(db: Sql, dialect: Dialect): Promise<void> {
  const bytes = dialect === 'sqlite' ? 'blob' : 'bytea';
  const scoped = (name: string) => db.schema.createTable(name).addColumn('workspace', 'text', required);
  const statements = [
    db.schema
      .createTable('installation')
      .addColumn('singleton', 'integer', (column) => column.primaryKey())
      .addColumn('id', 'text', required),
    db.schema
      .createTable('workspaces')
      .addColumn('name', 'text', (column) => column.primaryKey())
      .addColumn('partition', 'integer', required)
      .addColumn('env', 'text', required)
      .addColumn('snapshot_version', 'integer', required),
    scoped('snapshots')
      .addColumn('version', 'integer', required)
      .addColumn('digest', 'text', required)
      .addColumn('body', 'text', required)
      .addColumn('created_at', 'bigint', required)
      .addPrimaryKeyConstraint('snapshots_pk', ['workspace', 'version']),
    scoped('virtual_keys')
      .addColumn('id', 'text', required)
      .addColumn('agent', 'text', required)
      .addColumn('env', 'text', required)
      .addColumn('hash', 'text', (column) => column.notNull().unique())
      .addColumn('created_at', 'bigint', required)
      .addColumn('revoked_at', 'bigint')
      .addPrimaryKeyConstraint('virtual_keys_pk', ['workspace', 'id']),
    scoped('secrets')
      .addColumn('name', 'text', required)
      .addColumn('version', 'integer', required)
      .addColumn('sealed', 'text')
      .addColumn('last4', 'text', required)
      .addColumn('updated_at', 'bigint', required)
      .addPrimaryKeyConstraint('secrets_pk', ['workspace', 'name']),
    scoped('outbox')
      .addColumn('sequence', dialect === 'sqlite' ? 'integer' : 'bigserial', (column) =>
        dialect === 'sqlite' ? column.primaryKey().autoIncrement() : column.primaryKey(),
      )
      .addColumn('message', 'text', required),
    scoped('ledger_heads')
      .addColumn('origin', 'text', required)
      .addColumn('size', 'bigint', required)
      .addColumn('frontier', bytes, required)
      .addColumn('checkpoint', 'text', required)
      .addColumn('vkey', 'text', required)
      .addColumn('last_hash', 'text', required)
      .addColumn('last_at', 'text', required)
      .addPrimaryKeyConstraint('ledger_heads_pk', ['workspace']),
    scoped('ledger_entries')
      .addColumn('position', 'bigint', required)
      .addColumn('entry_id', 'text', required)
      .addColumn('receipt_id', 'text')
      .addColumn('topic', 'text')
      .addColumn('leaf', 'text', required)
      .addColumn('hashes', bytes, required)
      .addPrimaryKeyConstraint('ledger_entries_pk', ['workspace', 'position'])
      .addUniqueConstraint('ledger_entries_once', ['workspace', 'entry_id']),
    db.schema
      .createIndex('ledger_entries_by_receipt')
      .on('ledger_entries')
      .columns(['workspace', 'receipt_id']),
    db.schema
      .createIndex('ledger_entries_by_topic')
      .on('ledger_entries')
      .columns(['workspace', 'topic', 'position'])
      .where('topic', 'is not', null),
    scoped('receipts')
      .addColumn('id', 'text', required)
      .addColumn('position', 'bigint', required)
      .addColumn('agent', 'text', required)
      .addColumn('tool', 'text', required)
      .addColumn('outcome', 'text', required)
      .addColumn('verification', 'text', required)
      .addColumn('received_at', 'bigint', required)
      .addColumn('sealed_arguments', bytes)
      .addPrimaryKeyConstraint('receipts_pk', ['workspace', 'id']),
    db.schema.createIndex('receipts_in_order').on('receipts').columns(['workspace', 'position']),
    ...[[], ['agent'], ['tool'], ['outcome'], ['verification']].map((filter) =>
      db.schema
        .createIndex(`receipts_by_${filter[0] ?? 'time'}`)
        .on('receipts')
        .columns(['workspace', ...filter, 'received_at', 'position']),
    ),
    scoped('vendor_ids')
      .addColumn('digest', 'text', required)
      .addColumn('received_at', 'bigint', required)
      .addColumn('position', 'bigint', required)
      .addColumn('id', 'text', required)
      .addPrimaryKeyConstraint('vendor_ids_pk', ['workspace', 'digest', 'received_at', 'position']),
    scoped('results')
      .addColumn('receipt_id', 'text', required)
      .addColumn('sealed', bytes, required)
      .addColumn('expires_at', 'bigint', required)
      .addPrimaryKeyConstraint('results_pk', ['workspace', 'receipt_id']),
    db.schema.createIndex('results_by_expiry').on('results').column('expires_at'),
    scoped('usage_daily')
      .addColumn('day', 'text', required)
      .addColumn('agent', 'text', required)
      .addColumn('kind', 'text', required)
      .addColumn('name', 'text', required)
      .addColumn('calls', 'bigint', required)
      .addColumn('failures', 'bigint', required)
      .addColumn('duration_ms', 'bigint', required)
      .addPrimaryKeyConstraint('usage_daily_pk', ['workspace', 'day', 'agent', 'kind', 'name']),
  ];
  for (const statement of statements) await statement.execute();
  for (const guard of APPEND_ONLY[dialect]) await sql.raw(guard).execute(db);
  if (dialect === 'sqlite') await describeLedgerToSqlite(db);
  await db.insertInto('installation').values({ singleton: 1, id: randomUUID() }).execute();
}

// A guard against slips. What exposes a deliberate edit is the signed checkpoint.
const APPEND_ONLY: Record<Dialect, string[]> = {
  sqlite: ['update', 'delete'].map(
    (verb) =>
      `create trigger ledger_entries_no_${verb} before ${verb} on ledger_entries begin select raise(abort, 'the ledger is append-only'); end`,
  ),
  postgres: [
    `create function refuse_ledger_edit() returns trigger language plpgsql as $$ begin raise exception 'the ledger is append-only'; end $$`,
    `create trigger ledger_entries_append_only before update or delete or truncate on ledger_entries execute function refuse_ledger_edit()`,
  ],
};
