import { eventually, Gateway, Vendor } from '#libs/testkit';
import { approvalFiles, hold, signIn } from './support/approvals.js';
import { holdAnswers, ORDER } from './support/fleet.js';
import { SHOP_TOKEN } from './support/shop.js';

let vendor: Vendor;
let gateway: Gateway;

/** The shop, where reading an order costs $0.10 and a refund $0.25. */
function filesWith(top: string) {
  const files = approvalFiles(vendor.url, { more: top });
  const prices =
    'tools: { getOrder: { price_usd: 0.10 }, createRefund: { price_usd: 0.25, destructive: true } }';
  return {
    ...files,
    'workspace.yaml': files['workspace.yaml'].replace('allow_private: true', `$&\n    ${prices}`),
  };
}
const standing = async () => (await gateway.admin('GET', '/budget')).body;

/** Sets the workspace's budget to what it has spent and `microUsd` more. Gives what it has spent. */
async function leave(microUsd: number) {
  const { spentMicroUsd } = await standing();
  const files = filesWith(`budget_usd_month: ${(spentMicroUsd + microUsd) / 1e6}`);
  expect((await gateway.admin('PUT', '', { files })).status).toBe(200);
  return spentMicroUsd;
}

beforeAll(async () => {
  vendor = await Vendor.start();
  gateway = await Gateway.start({ files: filesWith(''), env: { SHOP_TOKEN } });
}, 180_000);
afterAll(() => Promise.all([gateway?.stop(), vendor?.stop()]));
beforeEach(() => vendor.reset());

test('calls at once take no more than the budget, and a free tool goes on working', async () => {
  const spent = await leave(350_000);
  const { key } = await gateway.createKey('support');
  const release = holdAnswers(vendor);
  const answers = [];
  const calls = Array.from({ length: 16 }, async () =>
    answers.push(await gateway.call(key, 'shop.getOrder', ORDER)),
  );
  await eventually(() => expect([answers.length, vendor.seen.length]).toEqual([13, 3]));
  expect(await standing()).toEqual({ spentMicroUsd: spent, reservedMicroUsd: 300_000 });
  expect(answers[0]).toMatchObject({
    status: 402,
    body: { error: { code: 'budget_exceeded', retryable: false }, receipt: { outcome: 'denied' } },
  });
  release();
  await Promise.all(calls);
  expect(await standing()).toEqual({ spentMicroUsd: spent + 300_000, reservedMicroUsd: 0 });
  expect((await gateway.call(key, 'shop.deleteOrder', ORDER)).status).toBe(200);
  await eventually(async () =>
    expect((await gateway.admin('GET', '/usage')).body.usage).toContainEqual(
      expect.objectContaining({ agent: 'support', name: 'shop.getOrder', calls: 3, microUsd: 300_000 }),
    ),
  );
});

test('a replay is free, and a call that was not sent gives its price back', async () => {
  const spent = await leave(200_000);
  const { key } = await gateway.createKey('reader');
  const once = () => gateway.call(key, 'shop.getOrder', ORDER, { 'idempotency-key': 'k' });
  expect([(await once()).status, (await once()).status]).toEqual([200, 200]);
  await gateway.admin('DELETE', '/secrets/SHOP_TOKEN');
  expect((await gateway.call(key, 'shop.getOrder', ORDER)).body.receipt.outcome).toBe('not_sent');
  await gateway.admin('PUT', '/secrets/SHOP_TOKEN', { value: SHOP_TOKEN });
  expect(await standing()).toEqual({ spentMicroUsd: spent + 100_000, reservedMicroUsd: 0 });
});

test('a refusal by the budget does not spend an approval', async () => {
  const spent = await leave(249_999);
  const held = await hold(gateway, (await gateway.createKey('support')).key);
  await (await signIn(gateway, 'finance-lead')).approve(held.id);
  expect((await held.again()).error.code).toBe('budget_exceeded');
  await leave(250_000);
  expect((await held.again()).receipt.outcome).toBe('succeeded');
  expect(await standing()).toEqual({ spentMicroUsd: spent + 250_000, reservedMicroUsd: 0 });
});
