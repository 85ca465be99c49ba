import { eventually, Gateway, Vendor } from '#libs/testkit';
import { HOGGED } from './support/hog.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const SERVICES = ['edge', 'policy', 'receipts', 'meter'];

let vendor, gateway;

beforeAll(async () => {
  vendor = await Vendor.start();
  gateway = await Gateway.start({
    files: shopFiles(vendor.url),
    env: { SHOP_TOKEN, ...HOGGED, COUNTERFOIL_LOG_LEVEL: 'info' },
  });
});
afterAll(() => Promise.all([gateway?.stop(), vendor.stop()]));

const startsOf = (service) =>
  gateway.logs.split('\n').filter((line) => line.includes(`"${service}"`) && line.includes('"started"'))
    .length;

it('moves three services to another thread once busy, fails no call meanwhile, and stops cleanly', async () => {
  const { key } = await gateway.createKey('support');
  expect(SERVICES.map(startsOf)).toEqual([1, 1, 1, 1]);
  process.kill(gateway.child.pid, 'SIGUSR2');

  const answers = [];
  const refund = async () =>
    answers.push(await gateway.call(key, 'shop.createRefund', { body: { amount: 1 } }));
  const giveUpAt = Date.now() + 40_000;
  while (startsOf('meter') < 2 && Date.now() < giveUpAt) await Promise.all([refund(), refund()]);
  for (let round = 0; round < 4; round++) await Promise.all([refund(), refund()]);

  await eventually(() => expect(SERVICES.map(startsOf)).toEqual([1, 2, 2, 2]));
  const urls = gateway.logs.match(/(?<="url":")[^"]+(?=","msg":"started")/g);
  expect([urls.length, new Set(urls).size]).toEqual([9, 6]);
  for (const url of urls) expect((await fetch(`${url}/metrics`)).status).toBe(200);
  expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 200));
  expect(vendor.seen).toHaveLength(answers.length);
  const recorded = JSON.stringify(await gateway.entries());
  expect(answers.filter(({ body }) => !recorded.includes(body.receipt.id))).toEqual([]);
  await gateway.halt();
  expect(gateway.child.exitCode).toBe(0);
}, 90_000);
