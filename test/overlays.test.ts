import { Gateway, runCli, Vendor } from '#libs/testkit';
import { BANK_TOKEN, bankFiles } from './support/bank.js';
import { receiptWhen, send } from './support/effects.js';

const TRANSFER =
  '{"id":"t1","status":"sent","currency":"eur","amount":1.50,"memo":"TRIMMED","payee":{"name":"Shop","iban":"PRIVATE"}}';
const SHOWN = '{"amount":1.50,"payee":{"name":"Shop","iban":"[redacted]"}}';
let vendor, gateway, key;

const answerTransfer = (_, response) =>
  response.writeHead(200, { 'content-type': 'application/json' }).end(TRANSFER);
const transfer = (amount, headers?) => gateway.call(key, 'bank.transfer', { body: { amount } }, headers);

beforeAll(async () => {
  vendor = await Vendor.start();
  gateway = await Gateway.start({ files: bankFiles(vendor.url), env: { BANK_TOKEN } });
  ({ key } = await gateway.createKey('support'));
});
afterAll(() => Promise.all([gateway?.stop(), vendor.stop()]));
beforeEach(() => {
  vendor.reset();
  vendor.respond = answerTransfer;
});

it('sends pinned values, trims the answer, and verifies on what was trimmed', async () => {
  const { text, body } = await transfer(100, { 'idempotency-key': 'once' });
  expect(text).toContain(`"result":${SHOWN}`);
  await receiptWhen(gateway, body.receipt.id, { tool: 'bank.transfer', verification: 'verified' });
  expect(vendor.seen).toMatchObject([
    { url: '/AC1/transfers', body: '{"amount":100,"currency":"eur","ledger":9007199254740993}' },
    { url: '/AC1/transfers/t1' },
  ]);
  expect((await transfer(100, { 'idempotency-key': 'once' })).text).toContain(`"result":${SHOWN}`);
  expect((await gateway.call(key, 'bank.getTransfer', { path: { id: 't1' } })).body.result).toEqual({
    id: 't1',
  });
});

it('trims the answer to a resend too', async () => {
  vendor.respond = (_, response) => {
    vendor.respond = answerTransfer;
    response.destroy();
  };
  const { receipt } = (await transfer(100, { 'idempotency-key': 'lost' })).body;
  await receiptWhen(gateway, receipt.id, { resent: true, verification: 'verified' });
  expect(vendor.seen[1].body).toBe(vendor.seen[0].body);
  expect((await transfer(100, { 'idempotency-key': 'lost' })).text).toContain(`"result":${SHOWN}`);
});

it('shows pinned values to Cedar, the approver and limits', async () => {
  const { approvalId } = (await transfer(9000)).body.error;
  const { token } = (await gateway.admin('POST', '/people/finance-lead/tokens', {})).body;
  const approver = Object.assign(Object.create(gateway), { adminToken: token });
  expect((await approver.admin('GET', `/approvals/${approvalId}`)).text).toContain('9007199254740993');
  await approver.admin('POST', `/approvals/${approvalId}/approve`, { reason: 'fine' });
  await gateway.edge(key, 'GET', `/v1/approvals/${approvalId}?wait=30`);
  expect((await transfer(9000)).body.error).toMatchObject({ code: 'limit_exceeded' });
  expect(vendor.seen).toEqual([]);
});

it('refuses a pinned argument, and replays every past call unchanged', async () => {
  const { body } = await gateway.call(key, 'bank.transfer', { body: { amount: 1, currency: 'usd' } });
  expect(body.error).toMatchObject({ code: 'invalid_arguments' });
  const { code, stdout } = await runCli(['policy', 'replay', gateway.folder, '--json'], {
    cwd: gateway.folder,
  });
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ changed: 0, unchanged: 6 });
});

describe('GraphQL', () => {
  const ERRORS = [{ message: 'no' }];

  it('sends the fixed document with the variables', async () => {
    vendor.respond = (_, response) => send(response, 200, { data: { balance: 7 } });
    const { body } = await gateway.edge(
      key,
      'POST',
      '/v1/tools/graph.balance',
      '{"arguments":{"variables":{"over":1.10}}}',
    );
    expect(body).toMatchObject({ result: { data: { balance: 7 } }, receipt: { outcome: 'succeeded' } });
    expect(vendor.seen).toMatchObject([
      {
        method: 'POST',
        url: '/graphql',
        body:
          '{"query":"query Balance($account: ID!, $over: Float) { balance(of: $account, over: $over) }",' +
          '"operationName":"Balance","variables":{"over":1.10,"account":"AC1"}}',
      },
    ]);
  });

  it.each([
    ['balance', { data: { balance: null }, errors: ERRORS }, 'failed'],
    ['close', { errors: ERRORS }, 'failed'],
    ['close', { data: { close: null }, errors: ERRORS }, 'unknown'],
  ])('ends %s, answered 200 with %j, as %s', async (tool, answer, outcome) => {
    vendor.respond = (_, response) => send(response, 200, answer);
    expect((await gateway.call(key, `graph.${tool}`)).body).toMatchObject({
      error: { code: 'vendor_error', message: expect.stringContaining('GraphQL errors'), vendorBody: answer },
      receipt: { outcome },
    });
    expect(vendor.seen).toHaveLength(1);
  });
});
