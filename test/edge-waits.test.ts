import { eventually, Gateway, LocalRedis, Vendor } from '#libs/testkit';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const REFUND = { body: { amount: 1 } };
let redis, vendor, gateway, key;

beforeAll(async () => {
  [redis, vendor] = await Promise.all([LocalRedis.start(), Vendor.start()]);
  const env = { SHOP_TOKEN, REDIS_URL: redis.url, COUNTERFOIL_CALL_TIMEOUT_MS: '4000' };
  gateway = await Gateway.start({ files: shopFiles(vendor.url), env });
  ({ key } = await gateway.createKey('support'));
});
afterAll(async () => {
  await Promise.all([gateway?.stop(), vendor.stop()]);
  await redis.stop();
});
beforeEach(() => vendor.reset());

const refund = (headers) => gateway.call(key, 'shop.createRefund', REFUND, headers);
const rpc = (method, params) => gateway.edge(key, 'POST', '/mcp', { jsonrpc: '2.0', id: 1, method, params });
const probe = (path) => gateway.edge('', 'GET', path);

it('answers unknown when the vendor outlasts the wait, and the receipt then tells what happened', async () => {
  const held = [];
  vendor.respond = (_, response) => held.push(response);
  const keyed = { 'idempotency-key': 'slow' };
  const [plain, underKey, overMcp] = await Promise.all([
    refund(),
    refund(keyed),
    rpc('tools/call', { name: 'shop__createRefund', arguments: REFUND }),
  ]);
  const { id } = plain.body.receipt;
  expect(plain).toMatchObject({
    status: 504,
    body: {
      error: { code: 'outcome_unknown', retryable: false, message: expect.stringContaining(id) },
      receipt: { outcome: 'unknown' },
    },
  });
  expect(underKey.body.error).toMatchObject({ code: 'outcome_unknown', retryable: true });
  expect(overMcp.body.result).toMatchObject({
    isError: true,
    _meta: { 'counterfoil/receipt': { outcome: 'unknown' } },
  });

  for (const response of held) response.end('{"late":true}');
  await eventually(async () => {
    expect((await gateway.edge(key, 'GET', `/v1/receipts/${id}`)).body.outcome).toBe('succeeded');
  });
  const { body } = await refund(keyed);
  expect(body).toMatchObject({ result: { late: true }, receipt: { id: underKey.body.receipt.id } });
  expect(vendor.seen).toHaveLength(3);
});

it('is alive but not ready while Redis is away, and never blames the key', async () => {
  await redis.kill();
  await eventually(async () => {
    expect(await probe('/readyz')).toMatchObject({ status: 503, body: { checks: { redis: false } } });
  });
  expect((await probe('/healthz')).status).toBe(200);
  expect((await probe('/metrics')).status).toBe(200);
  for (const answered of [
    await refund(),
    await rpc('tools/list'),
    await gateway.edge(`cf_live_${'0'.repeat(64)}`, 'GET', '/v1/tools'),
  ]) {
    expect(answered).toMatchObject({ status: 503, body: { error: { code: 'not_ready', retryable: true } } });
    expect(answered.headers.get('retry-after')).toBe('1');
  }
  expect(vendor.seen).toEqual([]);

  await redis.restart();
  await eventually(async () => expect((await probe('/readyz')).status).toBe(200));
  await eventually(async () => expect((await refund()).status).toBe(200));
});
