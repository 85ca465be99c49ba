import { sql } from 'kysely';
import { pause } from '#libs/async';
import { NotReady } from '#libs/contracts';
import type { Dialect, Sql } from './tables.js';

const MIGRATION_LOCK = 0x636f756e;
const INDEX_LOCK = MIGRATION_LOCK + 1;
// Every query on a table queues behind a step that waits for that table's lock.
const TABLE_WAIT_MS = 250;
const RETRY_AFTER_MS = 1000;
const POLL_MS = 100;
/** Releases that knew no more steps than these read only `schema_version`, and run whatever it does not count. */
export const FIRST_STEPS = 9;

type Step = (db: Sql, dialect: Dialect) => Promise<void>;

/**
 * A bare step only adds: tables, and columns that need no value. An index on an earlier step's table is a
 * migration of its own, built while writes go on. Anything else `breaks` the releases before it.
 */
export type Migration = Step | { index: string; on: string } | { breaks: Step };

interface Schema {
  /** The steps that have run. */
  applied: number;
  /** The steps that a release must know, to use the database. */
  required: number;
}

export class LaterSchema extends NotReady {
  constructor(required: number, known: number) {
    super(
      `the database was changed by a later release, in a way that this one cannot work with (it needs schema ${required}, ` +
        `and this release knows ${known}); run the later release, or restore a backup from before the upgrade`,
    );
  }
}

/** Runs the steps that the database lacks, each once and in a transaction of its own, however many replicas race. */
export async function migrate(db: Sql, dialect: Dialect, migrations: Migration[]): Promise<void> {
  // With no lock, so that a replica which needs nothing does not wait for a later release's migration.
  let schema = await schemaOf(db).catch(() => underLock(db, dialect, schemaOf));
  for (let next; (next = migrations[schema.applied]);) {
    try {
      schema = await advance(db, dialect, next, schema.applied + 1);
    } catch (error) {
      if ((error as { code?: unknown }).code !== '55P03') throw error;
      await pause(RETRY_AFTER_MS);
    }
  }
  if (schema.required > migrations.length) throw new LaterSchema(schema.required, migrations.length);
}

export async function schemaOf(db: Sql): Promise<Schema> {
  const { rows } = await sql<{ version: number; step: number | null }>`
    select version, (select max(step) from schema_steps) as step from schema_version`.execute(db);
  const required = rows[0]?.version ?? 0;
  return { required, applied: Math.max(required, rows[0]?.step ?? 0) };
}

async function advance(db: Sql, dialect: Dialect, migration: Migration, step: number): Promise<Schema> {
  if ('index' in migration && dialect === 'postgres') await buildIndex(db, migration);
  return underLock(db, dialect, async (locked) => {
    const schema = await schemaOf(locked);
    if (schema.applied >= step) return schema;
    if (dialect === 'postgres') await sql.raw(`set local lock_timeout = ${TABLE_WAIT_MS}`).execute(locked);
    if (typeof migration === 'function') await migration(locked, dialect);
    else if ('breaks' in migration) await migration.breaks(locked, dialect);
    else if (dialect === 'sqlite')
      await sql.raw(`create index ${migration.index} on ${migration.on}`).execute(locked);
    await sql`insert into schema_steps values (${step})`.execute(locked);
    if (step <= FIRST_STEPS || 'breaks' in migration)
      await sql`update schema_version set version = ${step}`.execute(locked);
    return schemaOf(locked);
  });
}

// Kysely's own migrator takes no lock on SQLite, where the services of `up --split` race.
async function underLock<T>(db: Sql, dialect: Dialect, work: (db: Sql) => Promise<T>): Promise<T> {
  const createTables = async (on: Sql): Promise<void> => {
    await sql`create table if not exists schema_version (version integer not null)`.execute(on);
    await sql`create table if not exists schema_steps (step integer primary key)`.execute(on);
  };
  if (dialect === 'sqlite') await createTables(db);
  return db.transaction().execute(async (locked) => {
    if (dialect === 'postgres') {
      await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK})`.execute(locked);
      await createTables(locked);
    }
    await sql`insert into schema_version select 0 where not exists (select 1 from schema_version)`.execute(
      locked,
    );
    return work(locked);
  });
}

function buildIndex(db: Sql, { index, on }: { index: string; on: string }): Promise<void> {
  return db.connection().execute(async (session) => {
    const holds = async (question: string): Promise<boolean | undefined> =>
      (await sql.raw<{ yes: boolean }>(question).execute(session)).rows[0]?.yes;
    // The build waits for every running query, so one that waited for this lock would deadlock with it.
    while (!(await holds(`select pg_try_advisory_lock(${INDEX_LOCK}) as yes`))) await pause(POLL_MS);
    try {
      if (await holds(`select indisvalid as yes from pg_index where indexrelid = to_regclass('${index}')`))
        return;
      // These keep no reader or writer waiting. A build that was cut short leaves an index that is not valid.
      for (const statement of [
        'set lock_timeout = 0',
        `drop index concurrently if exists ${index}`,
        `create index concurrently ${index} on ${on}`,
      ])
        await sql.raw(statement).execute(session);
    } finally {
      await sql.raw(`reset lock_timeout; select pg_advisory_unlock(${INDEX_LOCK})`).execute(session);
    }
  });
}
