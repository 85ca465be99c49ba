import assert from 'node:assert/strict';
import { Socket } from 'node:net';
import SQLite from 'better-sqlite3';
import { Kysely, PostgresDialect, type SqliteDatabase, SqliteDialect } from 'kysely';
import { LRUCache } from 'lru-cache';
import pg from 'pg';
import { untilReady, within } from '#libs/async';
import { type Logger, messageOf, NotReady } from '#libs/contracts';
import { MIGRATIONS } from './migrations.js';
import { LaterSchema, migrate, type Migration, schemaOf } from './migrator.js';
import type { Dialect, Sql, Tables } from './tables.js';

const MIGRATION_WAIT_MS = 20_000;
const LOCK_WAIT_MS = 5000;
const STATEMENTS_LENGTH_MAX = 256 * 1024;
// A server that has vanished, or a proxy that is stuck, sends nothing to say so.
const SILENCE_MS_MAX = 30_000;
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
  private patient?: Sql;
  private migrating?: Promise<boolean>;
  private isMigrated = false;
  private isRefused = false;
  private users = 0;

  private constructor(
    private readonly url: string,
    private readonly log: Logger | undefined,
    private readonly migrations: Migration[],
  ) {
    this.dialect = url.startsWith('sqlite:') ? 'sqlite' : 'postgres';
    this.db = new Kysely<Tables>({
      dialect:
        this.dialect === 'sqlite' ? sqliteAt(url.slice('sqlite:'.length)) : postgresAt(url, SILENCE_MS_MAX),
    });
  }

  static open(url: string, log?: Logger, migrations = MIGRATIONS): Database {
    const database = Database.shared.get(url) ?? new Database(url, log, migrations);
    if (database.dialect === 'sqlite') Database.shared.set(url, database);
    database.users++;
    return database;
  }

  async close(): Promise<void> {
    if (--this.users > 0) return;
    Database.shared.delete(this.url);
    await Promise.all([this.db.destroy(), this.patient?.destroy()]);
  }

  /** Runs `work`, reporting an outage as `NotReady`. */
  async run<T>(work: (db: Sql) => Promise<T>): Promise<T> {
    try {
      if (!this.isMigrated) await this.untilMigrated();
      return await work(this.db);
    } catch (error) {
      if (error instanceof LaterSchema && !this.isRefused) {
        this.isRefused = true;
        this.log?.error({ cause: error.reason }, 'this release cannot use the database');
      }
      throw asOutage(error) ?? error;
    }
  }

  /** Begin `work` with a write: SQLite waits for the lock only while a transaction has read nothing. */
  transaction<T>(work: (db: Sql) => Promise<T>): Promise<T> {
    return this.run((db) => db.transaction().execute(work));
  }

  /**
   * The id of this database. Redis remembers it, so that two installations cannot share a prefix.
   * Readiness asks for it, so it is here that a running replica learns that its release no longer fits.
   */
  installation(): Promise<string> {
    return this.run(async (db) => {
      const { required } = await schemaOf(db);
      if (required > this.migrations.length) throw new LaterSchema(required, this.migrations.length);
      return (await db.selectFrom('installation').select('id').executeTakeFirstOrThrow()).id;
    });
  }

  private async migrate(): Promise<void> {
    if (this.dialect === 'sqlite') return migrate(this.db, this.dialect, this.migrations);
    // Building an index may take any time, and says nothing meanwhile.
    const patient = (this.patient = new Kysely<Tables>({ dialect: postgresAt(this.url, 0) }));
    await migrate(patient, this.dialect, this.migrations).finally(() => patient.destroy());
  }

  // A long migration goes on while its replica answers probes.
  private async untilMigrated(): Promise<void> {
    this.migrating ??= this.migrate()
      .then(() => (this.isMigrated = true))
      .finally(() => (this.migrating = undefined));
    if (!(await within(MIGRATION_WAIT_MS, this.migrating)))
      throw new NotReady('the database is being migrated');
  }
}

function asOutage(error: unknown): NotReady | undefined {
  const { code } = error as { code?: unknown };
  const message = messageOf(error);
  const outage = (typeof code === 'string' && OUTAGE_CODE.test(code)) || OUTAGE_MESSAGE.test(message);
  return outage ? new NotReady('the database cannot answer', new Error(message)) : undefined;
}

function sqliteAt(path: string): SqliteDialect {
  const open = (): Promise<SqliteDatabase> => {
    let database: SQLite.Database | undefined;
    try {
      database = new SQLite(path, { timeout: LOCK_WAIT_MS });
      database.pragma('journal_mode = WAL');
      database.pragma('synchronous = FULL');
      // Erased arguments must not linger in free pages.
      database.pragma('secure_delete = ON');
      return Promise.resolve(keepingStatements(database));
    } catch (error) {
      database?.close();
      const busy = (error as { code?: unknown }).code === 'SQLITE_BUSY';
      throw busy ? new NotReady('the database is locked') : error;
    }
  };
  // When processes race to put a new file in WAL mode, SQLite refuses the losers without waiting.
  return new SqliteDialect({ database: () => untilReady(open, AbortSignal.timeout(LOCK_WAIT_MS)) });
}

/** Preparing a statement costs about as much as running it, and Kysely asks for that each time. */
function keepingStatements(database: SQLite.Database): SqliteDatabase {
  const statements = new LRUCache<string, SQLite.Statement>({
    max: 500,
    maxSize: STATEMENTS_LENGTH_MAX,
    sizeCalculation: (_statement, text) => text.length,
    memoMethod: (text) => database.prepare(text),
  });
  return { prepare: (text) => statements.memo(text), close: () => database.close() };
}

/** A `silenceMsMax` of 0 is for ever. */
function postgresAt(connectionString: string, silenceMsMax: number): PostgresDialect {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    connectionTimeoutMillis: 5000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    lock_timeout: LOCK_WAIT_MS,
    // Or a query that we have given up would run on beside its repeats.
    statement_timeout: silenceMsMax,
    // A replica that stalls must not keep the ledger's head locked.
    idle_in_transaction_session_timeout: 10_000,
  });
  // The query in progress reports the fault; unheard, the event would end the process.
  const ignore = (): void => undefined;
  pool.on('error', ignore).on('connect', (client) => {
    const socket = client.on('error', ignore).connection.stream;
    assert(socket instanceof Socket);
    socket.setTimeout(silenceMsMax, () => socket.destroy());
  });
  return new PostgresDialect({ pool });
}
