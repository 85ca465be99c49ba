import { sql } from 'kysely';
import type { Dialect, Sql } from './tables.js';

/** Receipts that may be orphaned intents. A query must repeat these words to use their index. */
export const UNENDED = sql<boolean>`outcome = 'unknown' and verification = 'pending'`;

export async function createWatchTables(db: Sql, dialect: Dialect): Promise<void> {
  const bytes = dialect === 'sqlite' ? 'blob' : 'bytea';
  const keysOf = (table: string, column: string, parent: string, parentColumn: string): string[] => [
    `create table ${table} (workspace text not null, key text not null, ${column} text not null,
       primary key (workspace, key, ${column}),
       foreign key (workspace, ${column}) references ${parent} (workspace, ${parentColumn}) on delete cascade)`,
    `create index ${table}_by_owner on ${table} (workspace, ${column})`,
  ];
  const statements = [
    `create table watches (workspace text not null, receipt_id text not null, "partition" integer not null,
       round integer not null, run_at bigint not null, due_at bigint not null, doubt text, sealed_response ${bytes},
       primary key (workspace, receipt_id))`,
    'create index watches_by_due on watches (due_at)',
    ...keysOf('watch_keys', 'receipt_id', 'watches', 'receipt_id'),
    `create table vendor_events (workspace text not null, id text not null, vendor_id text not null,
       received_at bigint not null, occurred_at bigint, sealed_body ${bytes}, primary key (workspace, id))`,
    'create index vendor_events_by_age on vendor_events (received_at)',
    'create index vendor_events_with_body on vendor_events (received_at) where sealed_body is not null',
    ...keysOf('vendor_event_keys', 'event_id', 'vendor_events', 'id'),
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
  await sql`create index receipts_unended on receipts (received_at) where ${UNENDED}`.execute(db);
}

/** A migration: evidence that comes later joins its call's trace. */
export async function addWatchTrace(db: Sql): Promise<void> {
  await db.schema.alterTable('watches').addColumn('traceparent', 'text').execute();
}
