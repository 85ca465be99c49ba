import { eventually, testLink } from '#libs/testkit';
import { RedisSessions } from './sessions.js';

const SESSION = { format: 1, listed: 'a' };
const ownerOf = (id, workspace = 'acme') => ({ workspace, partition: 0, id });
let link;
beforeAll(async () => (link = await testLink()));
afterAll(() => link.close());

it('keeps a session, and its changes, for its own key alone', async () => {
  const sessions = new RedisSessions(link);
  const owner = ownerOf('key_1');
  await sessions.open(owner, 's', SESSION);
  for (const other of [ownerOf('key_2'), ownerOf('key_1', 'other')]) {
    expect(await sessions.use(other, 's', { listed: 'theirs' })).toBeUndefined();
    expect(await sessions.end(other, 's')).toBe(false);
  }
  expect(await sessions.use(owner, 's', { stream: 'x' })).toEqual(SESSION);
  expect(await sessions.use(owner, 's')).toEqual({ ...SESSION, stream: 'x' });
  expect([await sessions.end(owner, 's'), await sessions.end(owner, 's')]).toEqual([true, false]);
  expect(await sessions.use(owner, 's', { stream: 'y' })).toBeUndefined();
});

it('makes room by ending the session that has been idle longest', async () => {
  const sessions = new RedisSessions(link, { idleMs: 60_000, perKey: 2 });
  const owner = ownerOf('key_3');
  const records = link.keys.workspace(owner, 'sessions:key_3');
  await sessions.open(owner, 'a', SESSION);
  await sessions.open(owner, 'b', SESSION);
  await eventually(async () => {
    await sessions.use(owner, 'a');
    expect(await link.run((redis) => redis.zrange(`${records}:expiries`, 0, 0))).toEqual(['b']);
  });
  await sessions.open(owner, 'c', SESSION);
  expect(await sessions.use(owner, 'b')).toBeUndefined();
  expect((await link.run((redis) => redis.hkeys(records))).sort()).toEqual(['a', 'c']);
});

it('lets an idle session expire, and leaves nothing behind', async () => {
  const sessions = new RedisSessions(link, { idleMs: 50, perKey: 2 });
  const owner = ownerOf('key_4');
  await sessions.open(owner, 's', SESSION);
  await eventually(async () =>
    expect(await link.run((redis) => redis.keys(link.keys.workspace(owner, '*key_4*')))).toEqual([]),
  );
  expect(await sessions.use(owner, 's')).toBeUndefined();
});

it('takes a session in a later format for none', async () => {
  const sessions = new RedisSessions(link);
  await sessions.open(ownerOf('key_5'), 's', { format: 2 });
  expect(await sessions.use(ownerOf('key_5'), 's')).toBeUndefined();
});
