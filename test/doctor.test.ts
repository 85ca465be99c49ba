import {
  databases,
  eventually,
  Fleet,
  freePort,
  LocalRedis,
  runCli,
  scratchFolder,
  testLink,
  Vendor,
} from '#libs/testkit';
import { ORDER, shopFleet } from './support/fleet.js';
import { SHOP_TOKEN } from './support/shop.js';

let vendor: Vendor;
let redis: LocalRedis;
let fleet: Fleet;
let key: string;

beforeAll(async () => {
  [vendor, redis] = await Promise.all([Vendor.start(), LocalRedis.start()]);
  const env = { REDIS_URL: redis.url, DATABASE_URL: await databases[0].create() };
  ({ fleet, key } = await shopFleet(vendor.url, env));
}, 180_000);

afterAll(async () => {
  await fleet.stop();
  await Promise.all([vendor.stop(), redis.stop()]);
});

const atFleet = () => ({ COUNTERFOIL_ADMIN_URL: fleet.adminUrl, COUNTERFOIL_ADMIN_TOKEN: fleet.adminToken });

/** The exit code, then each check that is not ok. */
async function doctor(env = atFleet(), ...flags) {
  const { code, stdout } = await runCli(['doctor', '--json', ...flags], { env, cwd: await scratchFolder() });
  const troubles = JSON.parse(stdout).checks.filter(({ state }) => state !== 'ok');
  return [code, ...troubles.map(({ state, about, message }) => `${state} ${about}: ${message}`)];
}
const like = (pattern) => expect.stringMatching(pattern);

test('a sound gateway has nothing to mend', async () => {
  const { code, stdout } = await runCli(['doctor', '--strict'], { env: atFleet() });
  expect(stdout).toMatch(/^ok +policy +1 replica\.$/m);
  expect(stdout).toMatch(/^ok +workspace acme /m);
  expect(code).toBe(0);
});

test('a warning says what to do, and fails only with --strict', async () => {
  await fleet.admin('DELETE', '/secrets/SHOP_TOKEN');
  const said =
    'warn workspace acme: SHOP_TOKEN is not set. Run "counterfoil secrets set SHOP_TOKEN -w acme".';
  expect([await doctor(), await doctor(atFleet(), '--strict')]).toEqual([
    [0, said],
    [1, said],
  ]);
  await fleet.admin('PUT', '/secrets/SHOP_TOKEN', { value: SHOP_TOKEN });
});

test('a service that has stopped is named, with the calls that wait for it', async () => {
  await fleet.remove(fleet.replicaOf('policy'), 'SIGTERM');
  const call = fleet.call(key, 'shop.getOrder', ORDER);
  await eventually(async () =>
    expect(await doctor()).toEqual([
      1,
      like(/^fail policy: No replica/),
      like(/stream calls of p0: 1 message/),
    ]),
  );
  await fleet.add('policy');
  expect((await call).status).toBe(200);
  expect(await doctor()).toEqual([0]);
});

test("Redis's settings are checked by control, or from here where there is no gateway", async () => {
  const link = await testLink({ url: redis.url });
  await link.run((client) => client.config('SET', 'appendfsync', 'everysec'));
  const unsafe = like(/^warn redis .*: appendfsync is everysec/);
  expect(await doctor()).toContainEqual(unsafe);
  expect(await doctor({ REDIS_URL: redis.url })).toEqual(
    expect.arrayContaining([0, like(/^warn gateway/), unsafe]),
  );
  await link.run((client) => client.config('SET', 'appendfsync', 'always'));
  link.close();
});

test('with no gateway and no Redis to run, it says how to get one', async () => {
  expect(await doctor({ PATH: await scratchFolder() })).toEqual([
    1,
    like(/^warn gateway: No "counterfoil up"/),
    like(/^fail redis: .*apt-get install redis-server/),
  ]);
});

test('a control that cannot be reached fails a check, and a wrong token is an error', async () => {
  const nowhere = { ...atFleet(), COUNTERFOIL_ADMIN_URL: `http://127.0.0.1:${await freePort()}` };
  expect(await doctor(nowhere)).toEqual([1, like(/^fail control: Cannot reach the admin API/)]);
  expect(await runCli(['doctor'], { env: { ...atFleet(), COUNTERFOIL_ADMIN_TOKEN: 'wrong' } })).toMatchObject(
    {
      code: 1,
      stderr: like(/Send the admin token/),
    },
  );
});

test('control still answers when Redis is down', async () => {
  await redis.kill();
  expect(await doctor()).toEqual([1, like(/^fail redis: Control cannot check it/)]);
});
