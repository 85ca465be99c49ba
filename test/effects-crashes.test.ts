import { join } from 'node:path';
import { eventually, Fleet, scratchFolder, testLink, Vendor } from '#libs/testkit';
import { EFFECT_SECRETS, effectFiles, receiptWhen, RefundDesk } from './support/effects.js';

let vendor, desk, fleet, key, link;

/** Deletes what Redis holds of calls, errands and permits, as a loss of its data would. */
async function loseWork() {
  await link.run(async (redis) => {
    const patterns = ['ws:*:call:*', 'jobs:*', 'permits'].map((rest) =>
      redis.keys(link.keys.partition(0, rest)),
    );
    await redis.del((await Promise.all(patterns)).flat());
  });
}

/** Starts a call whose answer the vendor keeps back, and gives its receipt's id once the vendor has done the work. */
async function hangingCall(tool, args) {
  let hung = false;
  desk.plans.get(args.body.order_id).write = (_request, work) => !hung && (hung = Boolean(work()));
  const answered = fleet.call(key, tool, args);
  answered.catch(() => undefined);
  await eventually(() => expect(hung).toBe(true));
  return { answered };
}

beforeAll(async () => {
  vendor = await Vendor.start();
  desk = new RefundDesk(vendor);
  const DATABASE_URL = `sqlite:${join(await scratchFolder(), 'effects.db')}`;
  fleet = await Fleet.start({ DATABASE_URL, COUNTERFOIL_LEASE_MS: '2000' });
  link = await testLink({ prefix: fleet.prefix });
  expect((await fleet.admin('PUT', '', { files: effectFiles(vendor.url) })).status).toBe(200);
  for (const [name, value] of Object.entries(EFFECT_SECRETS))
    await fleet.admin('PUT', `/secrets/${name}`, { value });
  ({ key } = await fleet.createKey('support'));
}, 120_000);

afterAll(async () => {
  link.close();
  await Promise.all([fleet.stop(), vendor.stop()]);
});

test('a read-back survives the death of dispatch and receipts, and the loss of its job', async () => {
  const args = desk.order({ status: 'pending' });
  const { receipt } = (await fleet.call(key, 'shop.readBack', args)).body;
  await eventually(() => expect(desk.requests('GET', args)).not.toEqual([]));
  await fleet.without('dispatch', () =>
    fleet.without('receipts', async () => {
      desk.madeFor(args)[0].status = 'succeeded';
      await loseWork();
    }),
  );
  await receiptWhen(fleet, receipt.id, { verification: 'verified' }, 90_000);
}, 150_000);

test("a call that dispatch dies sending is resent under the vendor's key, and has one effect", async () => {
  const args = desk.order();
  const { answered } = await hangingCall('keyed.plain', args);
  await fleet.without('dispatch', async () => undefined);
  const { receipt } = (await answered).body;
  await receiptWhen(fleet, receipt.id, { outcome: 'succeeded', resent: true });
  expect([desk.requests('POST', args).length, desk.madeFor(args).length]).toEqual([2, 1]);
}, 150_000);

test('an intent whose call Redis lost becomes unknown, and is looked up but never sent again', async () => {
  const [plain, lookedUp] = [desk.order(), desk.order()];
  await hangingCall('shop.plain', plain);
  await hangingCall('shop.lookedUp', lookedUp);
  const idOf = async (tool) => (await fleet.admin('GET', `/receipts?tool=${tool}`)).body.receipts[0].id;
  await receiptWhen(fleet, await idOf('shop.plain'), { outcome: 'unknown', verification: 'pending' });
  await fleet.remove(fleet.replicaOf('dispatch'));
  await fleet.without('receipts', async () => {
    await loseWork();
    await fleet.add('dispatch');
  });
  await receiptWhen(fleet, await idOf('shop.plain'), {
    outcome: 'unknown',
    verification: 'unverified',
    endedAt: expect.any(String),
  });
  await receiptWhen(fleet, await idOf('shop.lookedUp'), { outcome: 'succeeded', verification: 'verified' });
  expect([plain, lookedUp].map((args) => desk.requests('POST', args).length)).toEqual([1, 1]);
}, 150_000);

test('under a new storage key, a repeat is answered and not sent, and the checks of a call end', async () => {
  const args = desk.order({ status: 'pending' });
  const call = () => fleet.call(key, 'shop.readBack', args, { 'idempotency-key': 'rekeyed' });
  const { receipt } = (await call()).body;
  fleet.env.COUNTERFOIL_STORAGE_KEY = Buffer.alloc(32, 7).toString('base64');
  await fleet.without('receipts', async () => undefined);

  expect((await call()).body).toMatchObject({
    receipt: { id: receipt.id, outcome: 'succeeded' },
    error: { code: 'not_found', message: expect.stringContaining('has already run') },
  });
  expect(desk.requests('POST', args)).toHaveLength(1);
  await receiptWhen(fleet, receipt.id, { verification: 'unverified' }, 90_000);
  expect(fleet.logs).toContain('COUNTERFOIL_STORAGE_KEY does not open');
}, 150_000);
