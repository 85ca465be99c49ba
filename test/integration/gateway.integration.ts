import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually, GatewayClient, runCli, scratchFolder, writeFiles } from '#libs/testkit';
import { OFFICIAL_CLIENTS } from '../support/mcp-clients.js';
import { ask, callerOf } from '../support/models.js';
import { openTarget } from './target.js';
import { WORKSPACE, workspaceFiles } from './workspace.js';

// Everything here goes through the gateway's two ports, so it holds for any deployment.

const ORDER = { path: { id: 'ord_1002' } };
/** The demo's provider counts 24 tokens in and 18 out. */
const ANSWER_COST = 24 * 3 + 18 * 15;

const gateway = Object.assign(new GatewayClient(), { workspace: WORKSPACE });
const cleanUps = [];
let target, folder, key, approver;

const revoke = async (path) => expect((await gateway.admin('DELETE', path)).status).toBe(204);
async function caller(agent) {
  const made = await callerOf(gateway, agent);
  cleanUps.push(() => revoke(`/keys/${made.id}`));
  return made;
}
const apply = () =>
  runCli(['apply', folder, '--secrets-dir', join(folder, 'secrets'), '--json'], {
    env: { COUNTERFOIL_ADMIN_URL: gateway.adminUrl, COUNTERFOIL_ADMIN_TOKEN: gateway.adminToken },
  });
// The reason keeps a call apart from those of an earlier run, whose approvals may still stand.
const refundOf = (amount) => ({ body: { order_id: ORDER.path.id, amount, reason: randomUUID() } });
const refund = async (args, headers) => (await gateway.call(key, 'shop.createRefund', args, headers)).body;
/** By the vendor's own count. */
const refunded = async () => (await gateway.call(key, 'shop.getOrder', ORDER)).body.result.refunded;
const decide = (token, id, verb) =>
  Object.assign(new GatewayClient(), gateway, { adminToken: token }).admin(
    'POST',
    `/approvals/${id}/${verb}`,
    {
      reason: 'Checked.',
    },
  );

beforeAll(async () => {
  target = await openTarget(process.env, (cleanUp) => cleanUps.push(cleanUp));
  Object.assign(gateway, { url: target.url, adminUrl: target.adminUrl, adminToken: target.adminToken });
  folder = await scratchFolder();
  cleanUps.push(() => rm(folder, { recursive: true }));
  await writeFiles(folder, await workspaceFiles(target));
  const { code, stdout, stderr } = await apply();
  if (code !== 0) throw new Error(`The workspace was not applied:\n${stdout}${stderr}`);
  ({ key } = await caller('support'));
  const { id, token } = (await gateway.admin('POST', '/people/finance-lead/tokens')).body;
  cleanUps.push(() => revoke(`/people/finance-lead/tokens/${id}`));
  approver = token;
}, 20 * 60_000);

afterAll(async () => {
  const faults = [];
  for (const cleanUp of cleanUps.reverse())
    await Promise.resolve(cleanUp()).catch((fault) => faults.push(fault));
  if (faults.length > 0) throw faults[0];
}, 180_000);

describe('the admin API', () => {
  it("refuses an agent's key", async () => {
    const stranger = Object.assign(new GatewayClient(), gateway, { adminToken: key });
    expect((await stranger.admin('GET', '/receipts')).status).toBe(401);
  });

  it('changes nothing when the same folder is applied again', async () => {
    expect(JSON.parse((await apply()).stdout)).toMatchObject({ ok: true, changed: false });
  });

  it('revokes a key', async () => {
    const made = await gateway.createKey('reader');
    expect((await gateway.call(made.key, 'shop.getOrder', ORDER)).status).toBe(200);
    await revoke(`/keys/${made.id}`);
    expect((await gateway.call(made.key, 'shop.getOrder', ORDER)).status).toBe(401);
  });
});

describe('REST', () => {
  it('makes a refund whose receipt is verified by a read-back', async () => {
    const before = await refunded();
    const { result, receipt } = await refund(refundOf(1));
    expect(result).toMatchObject({ amount: 1, status: 'succeeded' });
    expect(await refunded()).toBe(before + 1);
    await eventually(async () => {
      const { body } = await gateway.edge(key, 'GET', `/v1/receipts/${receipt.id}`);
      expect(body).toMatchObject({ agent: 'support', outcome: 'succeeded', verification: 'verified' });
    });
  });

  it('makes one refund for calls that race under one idempotency key', async () => {
    const [before, args, headers] = [await refunded(), refundOf(1), { 'idempotency-key': randomUUID() }];
    const answers = await Promise.all(Array.from({ length: 8 }, () => refund(args, headers)));
    expect(new Set(answers.map(({ receipt }) => receipt.id)).size).toBe(1);
    expect(await refunded()).toBe(before + 1);
  });

  it.each([
    ['policy_denied', refundOf(11)],
    ['invalid_arguments', refundOf(undefined)],
  ])('refuses with %s, and sends nothing', async (code, args) => {
    const before = await refunded();
    expect(await refund(args)).toMatchObject({ error: { code }, receipt: { outcome: 'denied' } });
    expect(await refunded()).toBe(before);
  });

  it('shows an agent only its own tools', async () => {
    const reader = await caller('reader');
    expect((await gateway.edge(reader.key, 'GET', '/v1/tools')).text).not.toContain('createRefund');
    expect((await gateway.call(reader.key, 'shop.createRefund', refundOf(1))).body.error.code).toBe(
      'unknown_tool',
    );
  });
});

it.each(OFFICIAL_CLIENTS)('MCP: $label lists and calls tools', async ({ connect }) => {
  const { client, call } = await connect(gateway.url, key);
  cleanUps.push(() => client.close());
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('shop__getOrder');
  expect(await call('shop__getOrder', ORDER)).toMatchObject({
    structuredContent: ORDER.path,
    _meta: { 'counterfoil/receipt': { outcome: 'succeeded' } },
  });
  expect(await call('shop__createRefund', refundOf(11))).toMatchObject({
    isError: true,
    _meta: { 'counterfoil/error': { code: 'policy_denied' } },
  });
});

describe('an approval', () => {
  it('is for an approver to give, and lets the held call run once', async () => {
    const [before, args] = [await refunded(), refundOf(3)];
    const { error, receipt } = await refund(args);
    expect([error.code, receipt.outcome]).toEqual(['approval_required', 'held']);
    expect((await decide(gateway.adminToken, error.approvalId, 'approve')).status).toBe(403);
    expect((await decide(approver, error.approvalId, 'approve')).status).toBe(200);
    expect((await refund(args)).receipt.outcome).toBe('succeeded');
    const again = await refund(args);
    expect(again.receipt.outcome).toBe('held');
    expect(await refunded()).toBe(before + 3);

    await decide(approver, again.error.approvalId, 'reject');
    expect((await refund(args)).error.code).toBe('approval_rejected');
  });
});

describe('a model call', () => {
  const asked = ask('writer');
  it.each([
    [
      "OpenAI's SDK",
      async ({ openai }) => (await openai.chat.completions.create(asked)).choices[0].message.content,
    ],
    ["OpenAI's SDK, streamed", ({ openai }) => openai.chat.completions.stream(asked).finalContent()],
    ["Anthropic's SDK", async ({ anthropic }) => (await anthropic.messages.create(asked)).content[0].text],
    ["Anthropic's SDK, streamed", ({ anthropic }) => anthropic.messages.stream(asked).finalText()],
  ])('from %s is answered, and charged exactly', async (_, call) => {
    const me = await caller('support');
    expect(await call(me)).toBe('Sorry about the chipped lid. We have refunded $12.');
    expect(await me.spent()).toBe(ANSWER_COST);
  });

  it('is refused beyond its budget', async () => {
    const { openai } = await caller('reader');
    await expect(openai.chat.completions.create(asked)).rejects.toMatchObject({ code: 'budget_exceeded' });
  });
});

it('meters tool calls', async () => {
  const calls = async () =>
    (await gateway.admin('GET', '/usage')).body.usage
      .filter(({ name }) => name === 'shop.listOrders')
      .reduce((sum, row) => sum + row.calls, 0);
  const before = await calls();
  await gateway.call(key, 'shop.listOrders');
  await eventually(async () => expect(await calls()).toBe(before + 1));
});

it('exports a ledger that holds a call and no secret, and verifies offline until it is altered', async () => {
  const { receipt } = await refund(refundOf(1));
  const { text } = await gateway.admin('GET', '/ledger/export');
  expect(text).toContain(receipt.id);
  for (const secret of [key, target.vendor.SHOP_TOKEN, target.vendor.PROVIDER_KEY])
    expect(text).not.toContain(secret);
  const { vkey } = (await gateway.admin('GET', '/ledger/key')).body;
  const verify = async (input) => (await runCli(['receipts', 'verify', '-', '--key', vkey], { input })).code;
  expect(await verify(text)).toBe(0);
  expect(await verify(text.replace('shop.createRefund', 'shop.createCoupon'))).toBe(1);
});
