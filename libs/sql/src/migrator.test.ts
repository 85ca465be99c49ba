import { sql } from 'kysely';
import pg from 'pg';
import { pause } from '#libs/async';
import { capturedLog, databases, eventually } from '#libs/testkit';
import { Database } from './index.js';
import { MIGRATIONS } from './migrations.js';
import { FIRST_STEPS, migrate } from './migrator.js';

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((close) => close())));

/** A replica of the release that knows `migrations`. SQLite's connections are shared by URL, so each has its own. */
function replica(url, migrations = MIGRATIONS, log = capturedLog()) {
  const own = url.startsWith('sqlite:') ? url.replace('/', '/'.repeat(opened.length + 1)) : url;
  const database = Database.open(own, log, migrations);
  opened.push(() => database.close());
  return database;
}
const step = (statement) => async (db) => void (await sql.raw(statement).execute(db));
const rowsOf = (database, query) => database.run(async (db) => (await sql.raw(query).execute(db)).rows);
const addColumn = step('alter table workspaces add column note text');
const addIndex = { index: 'workspaces_by_env', on: 'workspaces (env)' };
const WRITE = `insert into workspaces (name, "partition", env, snapshot_version) values ('acme', 0, 'prod', 1)`;

describe.each(databases)('migrations on $name', ({ create }) => {
  it('lets the release before start again, and write, after steps that only add', async () => {
    const url = await create();
    const installation = await replica(url, [...MIGRATIONS, addColumn, addIndex]).installation();
    const before = replica(url);
    expect(await before.installation()).toBe(installation);
    await rowsOf(before, WRITE);
    expect(await rowsOf(before, 'select name, note from workspaces')).toEqual([{ name: 'acme', note: null }]);
  });

  it('upgrades a database of the releases that read only schema_version, and leaves it fit for the last of them', async () => {
    const url = await create();
    await rowsOf(replica(url, MIGRATIONS.slice(0, 4)), 'drop table schema_steps');
    const upgraded = replica(url, [...MIGRATIONS, addColumn]);
    expect(await rowsOf(upgraded, 'select version from schema_version')).toEqual([{ version: 9 }]);
    expect(await rowsOf(upgraded, 'select note from workspaces')).toEqual([]);
  });

  it('refuses a release that a step breaks, running or starting, and logs why once', async () => {
    const [url, log] = [await create(), capturedLog()];
    const running = replica(url);
    await running.installation();
    const later = [...MIGRATIONS, { breaks: step('alter table workspaces drop column env') }];
    await replica(url, [...later, addColumn]).installation();

    const why = `it needs schema ${later.length}, and this release knows ${MIGRATIONS.length}`;
    await expect(running.installation()).rejects.toThrow(why);
    const starting = replica(url, MIGRATIONS, log);
    for (let tries = 0; tries < 2; tries++) await expect(rowsOf(starting, 'select 1')).rejects.toThrow(why);
    expect(log.lines).toMatchObject([{ level: 'error', fields: { cause: expect.stringContaining(why) } }]);
    await replica(url, later).installation();
  });

  it('keeps nothing of a step that fails, and runs it again', async () => {
    let fails = true;
    const flaky = async (db) => {
      await addColumn(db);
      if (fails) throw new Error('halfway');
    };
    const database = replica(await create(), [...MIGRATIONS, flaky]);
    await expect(database.installation()).rejects.toThrow('halfway');
    fails = false;
    expect(await rowsOf(database, 'select note from workspaces')).toEqual([]);
  });
});

describe.each(databases.slice(1))('migrations beside other replicas on $name', ({ create }) => {
  async function session(url) {
    const client = new pg.Client(url);
    await client.connect();
    opened.unshift(() => client.end());
    return client;
  }
  const waiting = (database, words) =>
    rowsOf(
      database,
      `select pid from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock' and query like '${words}%'`,
    );
  const untilWaiting = (database, words) =>
    eventually(async () => (await waiting(database, words))[0] ?? Promise.reject(new Error('not waiting')));

  it('runs each step once when replicas of two releases race', async () => {
    const url = await create();
    let runs = 0;
    const later = [...MIGRATIONS, (db) => (runs++, addColumn(db)), addIndex];
    const replicas = Array.from({ length: 8 }, (_, at) => replica(url, at % 2 ? later : MIGRATIONS));
    const ids = await Promise.all(replicas.map((each) => eventually(() => each.installation())));
    expect([new Set(ids).size, runs]).toEqual([1, 1]);
    expect(await rowsOf(replicas[0], 'select step from schema_steps')).toHaveLength(later.length);
  });

  it('gives way while a long reader holds its table, so that the running release goes on writing', async () => {
    const url = await create();
    const [running, backup] = [replica(url), await session(url)];
    await running.installation();
    await backup.query('begin; select * from workspaces');
    let tries = 0;
    const later = replica(url, [...MIGRATIONS, (db) => (tries++, addColumn(db))]);
    const migrating = eventually(() => later.installation());
    while (tries === 0) await pause(5);
    // This write may wait 5 s for its lock, and so would the step that it queues behind.
    await running.transaction((db) => sql.raw(`set local lock_timeout = 3000; ${WRITE}`).execute(db));
    await replica(url).installation();
    await backup.query('commit');
    await migrating;
    expect(await rowsOf(later, 'select note from workspaces')).toEqual([{ note: null }]);
  });

  it('builds an index while writes go on, and builds it anew if that was cut short', async () => {
    const url = await create();
    const [running, writer] = [replica(url), await session(url)];
    await running.installation();
    await writer.query(`begin; ${WRITE.replace('acme', 'slow')}`);
    const later = replica(url, [...MIGRATIONS, addIndex]);
    const migrating = eventually(() => later.installation());
    const { pid } = await untilWaiting(running, 'create index');
    await rowsOf(running, WRITE);
    await rowsOf(running, `select pg_terminate_backend(${pid})`);
    await untilWaiting(running, 'drop index');
    await writer.query('commit');
    await migrating;
    expect(
      await rowsOf(
        running,
        `select indisvalid from pg_index where indexrelid = 'workspaces_by_env'::regclass`,
      ),
    ).toEqual([{ indisvalid: true }]);
  });

  /** What the last of `migrations` does to the tables before it, that a running release could not bear. */
  async function harmOf(database, migrations) {
    const shape = () =>
      rowsOf(
        database,
        `select table_name as "table", concat_ws(' ', column_name, data_type, is_nullable) as part,
           is_nullable = 'YES' or column_default is not null as harmless
         from information_schema.columns where table_schema = 'public'
         union all select tablename, indexdef, ${'index' in migrations.at(-1)} from pg_indexes where schemaname = 'public'
         union all select conrelid::regclass::text, pg_get_constraintdef(oid), false from pg_constraint where conrelid > 0`,
      );
    const before = await shape();
    await database.run((db) => migrate(db, 'postgres', migrations));
    const after = await shape();
    const notIn = (rows) => (row) =>
      !rows.some(({ table, part }) => table === row.table && part === row.part);
    const added = after
      .filter(notIn(before))
      .filter((row) => before.some(({ table }) => table === row.table));
    return [...before.filter(notIn(after)), ...added.filter(({ harmless }) => !harmless)];
  }

  it('has no step that changes or locks an earlier table, unless it says that it breaks', async () => {
    const database = replica(await create(), MIGRATIONS.slice(0, FIRST_STEPS));
    for (let count = FIRST_STEPS + 1; count <= MIGRATIONS.length; count++) {
      const harm = await harmOf(database, MIGRATIONS.slice(0, count));
      if (!('breaks' in MIGRATIONS[count - 1])) expect({ count, harm }).toEqual({ count, harm: [] });
    }
    const harmful = [...MIGRATIONS];
    for (const statement of [
      'alter table workspaces drop column env',
      'alter table workspaces add column owner text not null',
      'create index slow on receipts (tool)',
    ]) {
      harmful.push(step(statement));
      expect(await harmOf(database, harmful)).not.toEqual([]);
    }
  });
});
