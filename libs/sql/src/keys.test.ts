import { newId } from '#libs/contracts';
import { databases } from '#libs/testkit';
import { Database, KeyTable } from './index.js';
import { addKeyExpiry } from './key-expiry.js';
import { MIGRATIONS } from './migrations.js';

const DAY_MS = 24 * 3_600_000;

describe.each(databases)('keys on $name', ({ create }) => {
  const keyOf = (hash) => ({ id: newId('key'), workspace: 'acme', agent: 'a', env: 'prod', hash });
  let database, keys;

  beforeAll(async () => {
    const url = await create();
    const later = MIGRATIONS.splice(MIGRATIONS.indexOf(addKeyExpiry));
    const old = Database.open(url);
    await old.run(async (db) => {
      await db
        .insertInto('workspaces')
        .values({ name: 'acme', partition: 0, env: 'prod', snapshot_version: 1 })
        .execute();
      await db
        .insertInto('virtual_keys')
        .values({ ...keyOf('old'), created_at: 1 })
        .execute();
    });
    await old.close();
    MIGRATIONS.push(...later);
    keys = new KeyTable((database = Database.open(url)));
  });
  afterAll(() => database.close());

  it('that were made before keys could expire never do', async () => {
    expect(await keys.findByHash('old')).toMatchObject({ expiresAt: null, signedIn: null });
  });

  it('count while they come from a login and work, and are listed until 30 days after they expire', async () => {
    const signedIn = { issuer: 'https://login.example.com', subject: 'ada' };
    const now = Date.now();
    const make = (hash, days, more) =>
      keys.create({ ...keyOf(hash), expiresAt: now + days * DAY_MS, signedIn, ...more }, 'admin');
    await make('live', 1);
    await make('by-admin', 1, { signedIn: undefined });
    await make('revoked', 1);
    await keys.revoke('acme', (await keys.findByHash('revoked')).id, 'admin');
    await make('expired', -29);
    await make('long-expired', -31);

    expect(await keys.countSignedIn('acme', 'a')).toBe(1);
    expect(await keys.findByHash('live')).toMatchObject({
      expiresAt: now + DAY_MS,
      signedIn: JSON.stringify(signedIn),
    });
    const listed = (await keys.all('acme')).map(({ hash }) => hash);
    expect(listed.sort()).toEqual(['by-admin', 'expired', 'live', 'old', 'revoked']);
  });
});
