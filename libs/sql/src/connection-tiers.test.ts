import { databases } from '#libs/testkit';
import { createConnectionTables } from './connection-tables.js';
import { Database, DisconnectionTable, Outbox, WorkspaceTable } from './index.js';
import { MIGRATIONS } from './migrations.js';

describe.each(databases)('connections on $name', ({ create }) => {
  let database;

  const bodyOf = (tiers) =>
    JSON.stringify({ connections: Object.entries(tiers).map(([name, tier]) => ({ name, tier })) });
  function apply(workspace, tiers) {
    const [home, body] = [{ workspace, partition: 0, env: 'prod' }, bodyOf(tiers)];
    return new WorkspaceTable(database).apply(home, body, 'admin', [], JSON.parse(body).connections);
  }

  beforeAll(async () => {
    const url = await create();
    const later = MIGRATIONS.splice(MIGRATIONS.indexOf(createConnectionTables));
    const old = Database.open(url);
    await old.run(async (db) => {
      await db
        .insertInto('workspaces')
        .values({ name: 'old', partition: 0, env: 'prod', snapshot_version: 2 })
        .execute();
      const bodies = [{ gone: 'native', kept: 'native' }, { kept: 'native' }].map(bodyOf);
      const rows = bodies.map((body, at) => ({
        workspace: 'old',
        version: at + 1,
        digest: 'x',
        body,
        created_at: 1,
      }));
      await db.insertInto('snapshots').values(rows).execute();
    });
    await old.close();
    MIGRATIONS.push(...later);
    database = Database.open(url);
  });
  afterAll(() => database.close());

  it('keep the tier that they had before tiers were recorded, even once removed', async () => {
    await expect(
      apply('old', { gone: 'federated', kept: 'trusted_worker', fresh: 'native' }),
    ).rejects.toMatchObject({
      changes: [
        { name: 'gone', had: 'native', tier: 'federated' },
        { name: 'kept', had: 'native', tier: 'trusted_worker' },
      ],
    });
    // The refused apply left neither a version nor a tier behind.
    expect(await apply('old', { gone: 'native', fresh: 'federated' })).toEqual({ version: 3, changed: true });
    expect(await apply('other', { gone: 'federated' })).toEqual({ version: 1, changed: true });
  });

  it('get one tier from applies that race', async () => {
    const tiers = ['native', 'federated', 'trusted_worker'];
    const raced = await Promise.allSettled(tiers.map((shop) => apply('racing', { shop })));
    expect(raced.map(({ value, reason }) => value?.version ?? reason.changes[0].name).sort()).toEqual([
      1,
      'shop',
      'shop',
    ]);
  });

  it('are disconnected once, however many ask', async () => {
    await apply('cut', {});
    const [table, shop] = [new DisconnectionTable(database), { name: 'shop' }];
    expect(await table.turn('cut', shop, 'reconnected', 'admin')).toBe(false);
    const turned = await Promise.all([1, 2, 3].map(() => table.turn('cut', shop, 'disconnected', 'admin')));
    expect(turned.filter(Boolean)).toHaveLength(1);
    expect(await table.among('cut', [shop, { name: 'other' }])).toEqual([shop]);
    expect(await table.among('old', [shop])).toEqual([]);
    expect(await table.turn('cut', shop, 'reconnected', 'admin')).toBe(true);
    expect(await table.among('cut', [shop])).toEqual([]);
    const noted = (await new Outbox(database).oldest(100)).filter(
      ({ message }) => message.workspace === 'cut',
    );
    expect(noted.map(({ message }) => message.change.action)).toEqual([
      'workspace_applied',
      'disconnected',
      'reconnected',
    ]);
  });
});
