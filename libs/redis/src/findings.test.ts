import { NotReady } from '#libs/contracts';
import { LocalRedis, testLink } from '#libs/testkit';
import { inspectRedis, RedisLink } from './index.js';

const cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

async function start(config = {}, cluster = false) {
  const redis = await LocalRedis.start({ cluster, config });
  cleanUps.push(() => redis.stop());
  return redis;
}

async function findingsOf({ url }, replicas = undefined) {
  const link = await testLink({ url, replicas });
  return inspectRedis(link).finally(() => link.close());
}

const briefly = (findings) => findings.map(({ kind, setting }) => `${kind} ${setting}`);
const NO_CONFIG = { 'rename-command': ['CONFIG', ''] };
const without = (command) => ({ user: ['default', 'on', 'nopass', '~*', '+@all', `-${command}`] });

it.each([
  [{}, []],
  [{ appendonly: 'no' }, ['unsafe appendonly']],
  [{ appendfsync: 'everysec' }, ['unsafe appendfsync']],
  [{ 'no-appendfsync-on-rewrite': 'yes' }, ['unsafe no-appendfsync-on-rewrite']],
  [{ 'maxmemory-policy': 'volatile-lru' }, ['unsafe maxmemory-policy']],
  [NO_CONFIG, ['unchecked appendfsync']],
  [without('config'), ['unchecked appendfsync']],
  [
    { ...NO_CONFIG, appendonly: 'no', 'maxmemory-policy': 'allkeys-lru' },
    ['unsafe appendonly', 'unsafe maxmemory-policy'],
  ],
  [without('info'), ['unchecked INFO']],
  [without('wait'), []],
])('finds in %j: %j', async (config, expected) => {
  expect(briefly(await findingsOf(await start(config)))).toEqual(expected);
});

it('names the one master of a Cluster that differs', async () => {
  const redis = await start({}, true);
  await redis.masters[1].command('CONFIG', 'SET', 'appendfsync', 'no');
  expect(await findingsOf(redis)).toMatchObject([{ node: redis.masters[1].address, setting: 'appendfsync' }]);
});

it('compares the replicas that are online with those that calls wait for', async () => {
  const redis = await start();
  const said = async (replicas) => (await findingsOf(redis, replicas)).map(({ message }) => message).join();
  expect(await said(1)).toContain('no call is sent until');
  const replica = await redis.addReplica(redis.masters[0]);
  expect(await said(1)).toBe('');
  expect(await said(0)).toContain('no call waits for one');
  expect(await said(undefined)).toContain('Set COUNTERFOIL_REDIS_REPLICAS to 1');
  await redis.masters[0].command('ACL', 'SETUSER', 'default', '-wait');
  expect(await said(1)).toContain('Redis refuses WAIT');
  await expect(RedisLink.open({ url: `redis://${replica.address}`, prefix: 'cf' })).rejects.toThrow(
    'it is a replica',
  );
});

it('is not ready, and finds nothing fine, while Redis is away', async () => {
  const redis = await start();
  await redis.kill();
  await expect(findingsOf(redis)).rejects.toBeInstanceOf(NotReady);
});
