import SQLite from 'better-sqlite3';
import { Kysely, PostgresDialect, sql, SqliteDialect } from 'kysely';
import pg from 'pg';
import { untilReady } from '#libs/async';
import { messageOf, NotReady } from '#libs/contracts';
import { MIGRATIONS } from './migrations.js';
import type { Dialect, Sql, Tables } from './tables.js';

const MIGRATION_LOCK = 0x636f756e;
const LOCK_WAIT_MS = 5000;
// Connection, login, rollback, resource, operator and system errors, and their kin in SQLite and the socket.
// Node's own ERR_ codes, a failed assertion's among them, are faults of ours.
const OUTAGE_CODE =
  /^(08|28|3D|40|53|57|58|25006|25P03|55P03|E(?!RR_)[A-Z_]+$|SQLITE_(BUSY|LOCKED|FULL|IOERR|CANTOPEN|READONLY))/;
// On a full or failing disk SQLite rolls back by itself, and our own rollback's error hides the cause.
const OUTAGE_MESSAGE =
  /^(connection terminated|client has encountered a connection error|timeout exceeded|cannot rollback)/i;

/** SQLite (`sqlite:PATH`) or PostgreSQL (`postgres://…`). It migrates before its first use. */
export class Database {
  // SQLite blocks the thread while it waits for a lock, so two connections in one process could deadlock.
  private static readonly shared = new Map<string, Database>();

  readonly dialect: Dialect;
  private readonly db: Sql;
  private migrated?: Promise<void>;
  private users = 0;

  private constructor(private readonly url: string) {
    this.dialect = url.startsWith('sqlite:') ? 'sqlite' : 'postgres';
    this.db = new Kysely<Tables>({
      dialect: this.dialect === 'sqlite' ? sqliteAt(url.slice('sqlite:'.length)) : postgresAt(url),
    });
  }

  static open(url: string): Database {
    const database = Database.shared.get(url) ?? new Database(url);
    if (database.dialect === 'sqlite') Database.shared.set(url, database);
    database.users++;
    return database;
  }

  async close(): Promise<void> {
    if (--this.users > 0) return;
    Database.shared.delete(this.url);
    await this.db.destroy();
  }

  /** Runs `work`, reporting an outage as `NotReady`. */
  async run<T>(work: (db: Sql) => Promise<T>): Promise<T> {
    try {
      await (this.migrated ??= this.migrate());
      return await work(this.db);
    } catch (error) {
      throw asOutage(error) ?? error;
    }
  }

  /** Begin `work` with a write: SQLite waits for the lock only while a transaction has read nothing. */
  transaction<T>(work: (db: Sql) => Promise<T>): Promise<T> {
    return this.run((db) => db.transaction().execute(work));
  }

  /** The id of this database. Redis remembers it, so that two installations cannot share a prefix. */
  async installation(): Promise<string> {
    return (await this.run((db) => db.selectFrom('installation').select('id').executeTakeFirstOrThrow())).id;
  }

  // Kysely's own migrator takes no lock on SQLite, where the services of `up --split` race.
  private async migrate(): Promise<void> {
    try {
      if (this.dialect === 'sqlite')
        await sql`create table if not exists schema_version (version integer not null)`.execute(this.db);
      await this.db.transaction().execute(async (db) => {
        if (this.dialect === 'postgres') {
          await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK})`.execute(db);
          await sql`create table if not exists schema_version (version integer not null)`.execute(db);
        }
        await sql`insert into schema_version select 0 where not exists (select 1 from schema_version)`.execute(
          db,
        );
        const { rows } = await sql<{ version: number }>`select version from schema_version`.execute(db);
        const version = rows[0]?.version ?? 0;
        if (version > MIGRATIONS.length) {
          throw new NotReady(
            `the database was written by a later release (schema ${version}, and this release knows ${MIGRATIONS.length})`,
          );
        }
        for (const step of MIGRATIONS.slice(version)) {
          await step(db, this.dialect);
          await sql`update schema_version set version = version + 1`.execute(db);
        }
      });
    } catch (error) {
      this.migrated = undefined;
      throw error;
    }
  }
}

function asOutage(error: unknown): NotReady | undefined {
  const { code } = error as { code?: unknown };
  const message = messageOf(error);
  const outage = (typeof code === 'string' && OUTAGE_CODE.test(code)) || OUTAGE_MESSAGE.test(message);
  return outage ? new NotReady('the database cannot answer', new Error(message)) : undefined;
}

function sqliteAt(path: string): SqliteDialect {
  const open = (): Promise<SQLite.Database> => {
    let database: SQLite.Database | undefined;
    try {
      database = new SQLite(path, { timeout: LOCK_WAIT_MS });
      database.pragma('journal_mode = WAL');
      database.pragma('synchronous = FULL');
      // Erased arguments must not linger in free pages.
      database.pragma('secure_delete = ON');
      return Promise.resolve(database);
    } catch (error) {
      database?.close();
      const busy = (error as { code?: unknown }).code === 'SQLITE_BUSY';
      throw busy ? new NotReady('the database is locked') : error;
    }
  };
  // When processes race to put a new file in WAL mode, SQLite refuses the losers without waiting.
  return new SqliteDialect({ database: () => untilReady(open, AbortSignal.timeout(LOCK_WAIT_MS)) });
}

function postgresAt(connectionString: string): PostgresDialect {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    connectionTimeoutMillis: 5000,
    keepAlive: true,
    lock_timeout: LOCK_WAIT_MS,
    // A replica that stalls must not keep the ledger's head locked.
    idle_in_transaction_session_timeout: 10_000,
  });
  // The query in progress reports the fault; unheard, the event would end the process.
  const ignore = (): void => undefined;
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  return new PostgresDialect({ pool });
}
