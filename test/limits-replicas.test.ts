import { databases, eventually, Fleet, testLink, Vendor } from '#libs/testkit';
import { fateOf, keysOf, REFUNDS, tillFiles, withTill } from './support/limits.js';

const MAX = 2000;
const DAILY = { limits: [{ ...REFUNDS, max: MAX }], refund: { destructive: true } };
// Uneven amounts, three times the limit in all. The vendor refuses one in seven.
const BODIES = Array.from({ length: 200 }, (_, order) => ({
  order,
  amount: 1 + ((order * 37) % 60),
  ...(order % 7 === 0 && { answer: 422 }),
}));
let vendor, gateway, keys, link;

const sumOf = (bodies) => bodies.reduce((sum, { amount }) => sum + amount, 0);
const policies = () => gateway.replicas.filter(({ service }) => service === 'policy');
const race = (call, bodies) =>
  Promise.all(bodies.map((body) => call(body, { agent: body.order % 2 ? 'ann' : 'bob' })));

async function decisionsOf({ url }) {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return [...metrics.matchAll(/^counterfoil_decisions_total\S* (\d+)/gm)].reduce(
    (sum, [, n]) => sum + Number(n),
    0,
  );
}

/** The vendor, the callers and the total agree, and no refusal was of an amount that fitted. */
async function expectExact(answers, left) {
  const seen = vendor.seen.map(({ body }) => JSON.parse(body));
  const paid = sumOf(seen.filter(({ answer }) => !answer));
  expect(new Set(answers.map(fateOf))).toEqual(new Set(['succeeded', 'vendor_error', 'limit_exceeded']));
  expect(new Set(seen.map(({ order }) => order)).size).toBe(seen.length);
  expect(paid).toBeLessThanOrEqual(MAX);
  expect(sumOf(BODIES.filter((_, at) => fateOf(answers[at]) === 'succeeded'))).toBe(paid);
  expect(await left()).toBe(MAX - paid);
  expect(BODIES.filter(({ amount }, at) => answers[at].body.error?.remaining >= amount)).toEqual([]);
}

beforeAll(async () => {
  vendor = await Vendor.start();
  gateway = await Fleet.start({
    DATABASE_URL: await databases.at(-1).create(),
    COUNTERFOIL_BACKLOG_AGE_MS_MAX: '60000',
  });
  // A call that a dead replica held comes back when its lease lapses.
  await gateway.add('policy', { COUNTERFOIL_LEASE_MS: '1000' });
  await gateway.admin('PUT', '', { files: tillFiles('till', vendor.url) });
  keys = await keysOf(gateway);
  link = await testLink({ prefix: gateway.prefix });
}, 180_000);
afterAll(async () => {
  link?.close();
  await Promise.all([gateway?.stop(), vendor.stop()]);
});

test(
  '200 racing refunds over two policy replicas never pass the daily total',
  () =>
    withTill({ gateway, vendor, keys }, DAILY, async ({ call, left }) => {
      await expectExact(await race(call, BODIES), left);
      for (const replica of policies()) expect(await decisionsOf(replica)).toBeGreaterThan(0);
    }),
  120_000,
);

test(
  'nor when one replica is killed with calls in hand',
  () =>
    withTill({ gateway, vendor, keys }, DAILY, async ({ call, left }) => {
      if (policies().length < 2) await gateway.add('policy', { COUNTERFOIL_LEASE_MS: '1000' });
      const [doomed, survivor] = policies();
      const pending = async () =>
        (await link.run((redis) => redis.xpending(link.keys.stream(0, 'calls'), 'policy')))[0];
      // With the other paused too, the calls that Redis hands out can only be with these two.
      const early = await race(call, BODIES.slice(0, 30));
      doomed.child.kill('SIGSTOP');
      const racing = race(call, BODIES.slice(30));
      await eventually(async () => expect(await pending()).toBeGreaterThan(0));
      await gateway.remove(doomed);
      await expectExact([...early, ...(await racing)], left);
      expect(await decisionsOf(survivor)).toBeGreaterThan(0);
    }),
  120_000,
);
