import { rm } from 'node:fs/promises';
import Anthropic from '@anthropic-ai/sdk';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import OpenAI from 'openai';
import {
  eventually,
  Gateway,
  Issuer,
  MockProvider,
  runCli,
  scratchFolder,
  testLink,
  Vendor,
  whileFrozen,
  writeFiles,
} from '#libs/testkit';
import { holding, signIn } from './support/approvals.js';
import { caseCallFiles, openOrderCase, OWN_ORDER } from './support/case-calls.js';
import { startWorker } from './support/cases.js';
import { ask, CLAUDE_COST, GPT_COST, PROVIDER_KEYS, usageOf } from './support/models.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';
import { accounts, adminResourceOf, agentNameOf, applyTo } from './support/sign-in.js';

const ORDER = { path: { id: 'o1' } };
let issuer, vendor, provider, worker, gateway, link, lead;

const filesWith = (policy?, edit?) =>
  caseCallFiles({ gateway, issuer, vendor, provider, worker, policy }, edit);
const keyOf = async (agent) => (await gateway.createKey(agent)).key;
const open = (credential = lead, order?) => openOrderCase(gateway, worker, credential, order);
const workerOf = async (binding, credential = lead, order?) => (await open(credential, order)).start(binding);
const cli = (...args) => runCli(args, { cwd: gateway.folder });
const codesOf = (answers) => answers.map(({ error, receipt }) => error?.code ?? receipt.outcome);

async function under(policy, edit, work) {
  await applyTo(gateway, filesWith(policy, edit));
  await work().finally(() => applyTo(gateway, filesWith()));
}

const stalled = (service, work) =>
  whileFrozen([gateway.pids[service]], `sqlite:${gateway.folder}/.counterfoil/counterfoil.db`, work);

beforeAll(async () => {
  [issuer, vendor, provider, worker] = await Promise.all([
    Issuer.start({ accounts: accounts() }),
    Vendor.start(),
    MockProvider.start(),
    startWorker(),
  ]);
  gateway = await Gateway.start({ files: shopFiles(vendor.url), env: { SHOP_TOKEN }, split: true });
  await applyTo(gateway, filesWith());
  for (const [name, value] of Object.entries(PROVIDER_KEYS))
    await gateway.admin('PUT', `/secrets/${name}`, { value });
  [link, lead] = await Promise.all([testLink({ prefix: gateway.prefix }), keyOf('lead')]);
}, 120_000);
afterAll(async () => {
  await link?.close();
  await Promise.all([gateway, issuer, vendor, provider, worker.server].map((each) => each?.stop()));
});
beforeEach(() => vendor.reset());

describe("a worker's token", () => {
  it.each([
    ['X-Worker-Credential', (token) => ({ 'X-Worker-Credential': token })],
    ['a bearer token', (token) => ({ authorization: `Bearer ${token}` })],
  ])("lists and calls its binding's tools over MCP, as %s", async (_, headersOf) => {
    const { token, caseId, name } = await workerOf('refund');
    const client = new Client({ name: 'worker', version: '1' });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp`), {
        requestInit: { headers: headersOf(token) },
      }),
    );
    const { tools } = await client.listTools();
    expect(tools.map((tool) => tool.name).sort()).toEqual([
      'get_receipt',
      'shop__createRefund',
      'shop__getOrder',
      'wait_for_approval',
    ]);
    const { id } = (await client.callTool({ name: 'shop__getOrder', arguments: ORDER }))._meta[
      'counterfoil/receipt'
    ];
    const { content } = await client.callTool({ name: 'get_receipt', arguments: { id } });
    expect(JSON.parse(content[0].text)).toMatchObject({
      outcome: 'succeeded',
      agent: name,
      caseId,
      binding: 'refund',
      openedBy: 'lead',
    });
    const hidden = await client.callTool({ name: 'shop__deleteOrder', arguments: ORDER });
    expect(hidden._meta['counterfoil/error'].code).toBe('unknown_tool');
    await client.close();
    expect(JSON.stringify(vendor.seen.map(({ headers }) => headers)) + gateway.logs).not.toContain(token);
  });

  it('has no tool or model where its binding names none', async () => {
    const idle = await workerOf('idle');
    expect((await idle.call('shop.getOrder', ORDER)).error.code).toBe('unknown_tool');
    expect((await idle.send('GET', '/v1/models')).body.data).toEqual([]);
    expect((await idle.send('POST', '/v1/chat/completions', ask('gpt-4o'))).status).toBe(404);
  });

  it("finds by search only its binding's tools", async () => {
    const seeker = await workerOf('refund', await keyOf('seeker'));
    const query = { query: 'delete order' };
    expect((await seeker.call('search_tools', query)).result.tools.map(({ id }) => id)).toEqual([
      'shop.getOrder',
    ]);
    const routed = await seeker.send('POST', '/v1/route', query);
    expect(routed.text).toContain('shop.getOrder');
    expect(routed.text).not.toContain('deleteOrder');
  });

  it("refunds only its case's order, whatever the context says", async () => {
    const opened = await open(lead, 17);
    const [own, other] = [await opened.start('refund'), await workerOf('refund', lead, 18)];
    await opened.asOpener('PATCH', '/context', { order: 18, scope: { order: 18 } });
    const answers = [await own.refund(1, {}, 17), await own.refund(1, {}, 18), await other.refund(1, {}, 18)];
    answers.push(
      (await gateway.call(lead, 'shop.createRefund', { body: { amount: 1, reference: 19 } })).body,
    );
    expect(codesOf(answers)).toEqual(['succeeded', 'policy_denied', 'succeeded', 'succeeded']);
    expect(vendor.seen.map(({ body }) => JSON.parse(body).reference)).toEqual([17, 18, 19]);
  });

  it("is refused at another workspace's address, and a key is refused in its header", async () => {
    const { send, caseId } = await workerOf('refund');
    expect((await send('GET', '/workspaces/acme/v1/me')).body).toMatchObject({ caseId, binding: 'refund' });
    expect((await send('GET', '/workspaces/other/v1/me')).status).toBe(403);
    expect((await send('POST', '/v1/keys')).status).toBe(403);
    for (const wrong of [lead, `cf_work_${'0'.repeat(64)}`, ''])
      expect(
        (await gateway.edge(lead, 'GET', '/v1/me', undefined, { 'x-worker-credential': wrong })).status,
      ).toBe(401);
  });

  it('needs no control for a call', async () => {
    const { refund, send } = await workerOf('refund');
    await stalled('control', async () => {
      expect(codesOf([await refund()])).toEqual(['succeeded']);
      expect((await send('POST', '/v1/chat/completions', ask('gpt-4o'))).status).toBe(200);
    });
  });

  it('ends at once with its binding, even for a call that is on its way', async () => {
    const { refund, complete, send } = await workerOf('refund');
    const permits = link.keys.stream(0, 'permits');
    const lastPermit = () => link.run((redis) => redis.xrevrange(permits, '+', '-', 'COUNT', 1));
    const { answer } = await stalled('dispatch', async () => {
      const answer = refund(4321);
      await eventually(async () => expect(JSON.stringify(await lastPermit())).toContain('4321'));
      await complete();
      expect((await send('GET', '/v1/models')).status).toBe(401);
      return { answer };
    });
    expect(await answer).toMatchObject({ error: { code: 'unauthorized' }, receipt: { outcome: 'not_sent' } });
    expect(vendor.seen).toEqual([]);
  });
});

describe("the opener's rights", () => {
  it('bind as they stand after each apply', async () => {
    const { refund, call, send } = await workerOf('refund');
    const tried = async () => codesOf([await refund(), await call('shop.getOrder', ORDER)]);
    const forbid =
      'forbid (principal == Agent::"lead", action, resource) unless { action == Action::"shop.getOrder" };';
    await under(
      forbid,
      ({ agents }) => (agents.lead.tools = ['shop.createRefund']),
      async () => {
        expect(await tried()).toEqual(['policy_denied', 'unknown_tool']);
        expect((await send('POST', '/v1/chat/completions', ask('gpt-4o'))).status).toBe(403);
      },
    );
    await under(
      undefined,
      ({ agents }) => delete agents.lead,
      async () => {
        expect(await tried()).toEqual(['unauthorized', 'unauthorized']);
      },
    );
    expect(await tried()).toEqual(['succeeded', 'succeeded']);
  });

  it.each([
    ['frugal', ({ priced }) => priced(), { code: 'budget_exceeded', scope: 'agent' }],
    ['keyed', ({ priced }) => priced(), { code: 'budget_exceeded', scope: 'key' }],
    ['slow', ({ refund }) => refund().then(() => refund()), { code: 'rate_limited' }],
    ['counted', spendMostOfTheLimit, { code: 'limit_exceeded' }],
  ])('are shared by all the cases of %s', async (agent, use, error) => {
    const key = await keyOf(agent);
    const [one, other] = [await workerOf('capped', key), await workerOf('capped', key)];
    expect(codesOf([await use(one)])).toEqual(['succeeded']);
    expect((await use(other)).error).toMatchObject(error);
  });

  it('include its own credential at the vendor', async () => {
    await gateway.admin('PUT', '/secrets/OWN_ann', { value: 'the-secret-of-ann-alone' });
    await (await workerOf('personal', await keyOf('ann'))).call('own.getOrder', ORDER);
    expect(vendor.seen.map(({ headers }) => headers.authorization)).toEqual([
      'Bearer the-secret-of-ann-alone',
    ]);
  });

  async function spendMostOfTheLimit({ refund }) {
    return (
      (await Promise.all(Array.from({ length: 11 }, () => refund(5000)))).find(({ error }) => error) ??
      refund()
    );
  }

  it('are those of their own agent for a person, who cannot approve, and whose groups must still count', async () => {
    const groups = ['Engineering', 'Finance Team'];
    const { refund } = await workerOf('refund', await issuer.sign({ sub: 'ada', aud: gateway.url, groups }));
    const { error, receipt } = await refund(6000);
    expect((await gateway.admin('GET', `/receipts/${receipt.id}`)).body.openedBy).toBe(
      agentNameOf(issuer, 'ada'),
    );
    const ada = holding(gateway, await issuer.sign({ sub: 'ada', aud: adminResourceOf(gateway), groups }));
    expect(await ada.approve(error.approvalId)).toMatchObject({
      status: 403,
      text: expect.stringContaining('owner'),
    });
    expect(codesOf([await refund()])).toEqual(['succeeded']);
    await under(
      undefined,
      (file) => (file.agent_templates.eng.members = ['Platform']),
      async () => {
        expect(codesOf([await refund()])).toEqual(['unauthorized']);
      },
    );
  });
});

test("a binding's budget covers tools and models, over all its dispatches, and comes back from SQL", async () => {
  const opened = await open();
  const first = await opened.start('capped');
  const chat = ({ send }, tokens) =>
    send('POST', '/v1/chat/completions', ask('gpt-4o', { max_tokens: tokens }));
  expect((await chat(first, 100)).status).toBe(200);
  expect(codesOf(await Promise.all([1, 2, 3, 4].map(first.priced))).sort()).toEqual([
    'budget_exceeded',
    'budget_exceeded',
    'succeeded',
    'succeeded',
  ]);
  await first.complete();

  await eventually(async () => {
    const { usage } = (await gateway.admin('GET', `/usage?case=${opened.id}`)).body;
    expect(usage.map(({ microUsd }) => microUsd)).toEqual([GPT_COST, 20_000]);
  });
  const budget = link.keys.workspace({ workspace: 'acme', partition: 0 }, `budget:${opened.id}:capped`);
  expect(await link.run((redis) => redis.del(budget))).toBe(1);
  const second = await opened.start('capped');
  expect((await second.priced()).error).toMatchObject({
    scope: 'binding',
    message: expect.stringContaining('$0.0049 left'),
  });
  expect((await chat(second, 1000)).text).toContain('budget_exceeded');
  expect(codesOf([await (await workerOf('capped')).priced()])).toEqual(['succeeded']);
});

test("a service account has nothing of another case's", async () => {
  const [one, other] = [await workerOf('shared'), await workerOf('shared')];
  expect([one.name, other.name]).toEqual(['clerk', 'clerk']);
  const keyed = { 'idempotency-key': 'once' };
  const ids = [await one.refund(1, keyed), await one.refund(1, keyed), await other.refund(1, keyed)].map(
    ({ receipt }) => receipt.id,
  );
  expect([ids[1] === ids[0], ids[2] === ids[0], vendor.seen.length]).toEqual([true, false, 2]);

  const { approvalId } = (await one.refund(6000)).error;
  await (await signIn(gateway, 'finance-deputy')).approve(approvalId);
  for (const path of [`/v1/receipts/${ids[0]}`, `/v1/approvals/${approvalId}`]) {
    const asked = [
      await one.send('GET', path),
      await other.send('GET', path),
      await gateway.edge(lead, 'GET', path),
    ];
    expect(asked.map(({ status }) => status)).toEqual([200, 404, 404]);
  }
  expect(codesOf([await other.refund(6000), await one.refund(6000)])).toEqual([
    'approval_required',
    'succeeded',
  ]);
});

test('an approval belongs to the case and binding, and is not for the opener to give', async () => {
  const opened = await open();
  const first = await opened.start('refund');
  const { error, receipt } = await first.refund(6000);
  const [owner, deputy] = [await signIn(gateway, 'finance-lead'), await signIn(gateway, 'finance-deputy')];
  expect((await deputy.send('GET', `/approvals/${error.approvalId}`)).body).toMatchObject({
    agent: first.name,
    case: { id: opened.id, definition: 'order', binding: 'refund', scope: '{"order":17}', openedBy: 'lead' },
  });
  expect((await owner.approve(error.approvalId)).status).toBe(403);
  await first.complete();

  const second = await opened.start('refund');
  expect(second.name).not.toBe(first.name);
  expect((await second.refund(6000)).error.approvalId).toBe(error.approvalId);
  expect((await second.send('GET', `/v1/receipts/${receipt.id}`)).status).toBe(200);
  const waiting = second.call('wait_for_approval', { approvalId: error.approvalId });
  await deputy.approve(error.approvalId);
  expect((await waiting).result.state).toBe('approved');
  const pending = link.keys.workspace({ workspace: 'acme', partition: 0 }, 'approvals-pending:lead');
  expect(await link.run((redis) => redis.zrange(pending, 0, -1))).not.toContain(error.approvalId);

  const sibling = await opened.start('capped');
  expect((await sibling.send('GET', `/v1/receipts/${receipt.id}`)).status).toBe(404);
  expect(codesOf([await sibling.refund(6000), await second.refund(6000), await second.refund(6000)])).toEqual(
    ['approval_required', 'succeeded', 'approval_required'],
  );
});

describe('the command line', () => {
  let opened, refunder;

  beforeAll(async () => {
    const withModels = filesWith(undefined, ({ agents }) => (agents.support.models = ['*']));
    await applyTo(gateway, withModels);
    opened = await open(await keyOf('support'));
    await (await opened.start('capped')).priced();
    refunder = await opened.start('refund');
    await refunder.refund(1);
    await refunder.refund(1, {}, 18);
    const options = { apiKey: refunder.token, maxRetries: 0 };
    await new OpenAI({ ...options, baseURL: `${gateway.url}/v1` }).chat.completions.create(ask('gpt-4o'));
    await new Anthropic({ ...options, authToken: null, baseURL: gateway.url }).messages.create(
      ask('claude-sonnet'),
    );
    await eventually(async () => {
      const rows = await usageOf(gateway, 'support', 4);
      expect(rows.reduce((sum, { microUsd }) => sum + microUsd, 0)).toBe(10_000 + GPT_COST + CLAUDE_COST);
    });
  });

  it('shows the receipts and cost of a case, by binding, and no usage under any worker', async () => {
    const shown = JSON.parse((await cli('cases', 'show', opened.id, '--json')).stdout);
    expect(shown).toMatchObject({
      scope: { order: 17 },
      receipts: [{ binding: 'capped' }, { binding: 'refund', outcome: 'succeeded' }, { outcome: 'denied' }],
      cost: { microUsd: 10_000 + GPT_COST + CLAUDE_COST },
    });
    expect(shown.timeline[0].type).toBe('case_opened');
    expect(
      shown.cost.usage.map(({ binding, name, calls, microUsd }) => [binding, name, calls, microUsd]),
    ).toEqual([
      ['capped', 'shop.deleteOrder', 1, 10_000],
      ['refund', 'claude-sonnet', 1, CLAUDE_COST],
      ['refund', 'gpt-4o', 1, GPT_COST],
      ['refund', 'shop.createRefund', 1, 0],
    ]);
    expect((await gateway.admin('GET', '/usage')).text).not.toMatch(/worker-|clerk/);
    expect((await cli('usage', '--case', opened.id, '--by', 'binding', '--csv')).stdout).toMatch(
      /^binding,calls.*\r\ncapped,1,.*\r\nrefund,3,/,
    );
  });

  it("replays and explains a worker's call under its case", async () => {
    const draft = await scratchFolder();
    await writeFiles(draft, filesWith(OWN_ORDER.replace('!=', '==')));
    const policy = (command, ...flags) => cli('policy', command, draft, ...flags);
    const replayed = await policy('replay', '--case', opened.id, '-C', gateway.folder, '--json');
    const refund = ['--tool', 'shop.createRefund', '--arguments', '{"body": {"amount": 1, "reference": 17}}'];
    const explain = (...more) => policy('explain', '--agent', 'lead', ...refund, ...more);
    const explained = await explain('--case', 'order.refund', '--scope', '{"order": 17}');
    const misspelt = await explain('--case', 'order.refnud');
    await rm(draft, { recursive: true });
    const { calls, unchanged } = JSON.parse(replayed.stdout);
    expect([unchanged, ...calls.map(({ was, wouldBe }) => `${was.decision} ${wouldBe.decision}`)]).toEqual([
      1,
      'deny allow',
      'allow deny',
    ]);
    expect(explained.stdout).toMatch(/^Denied\. The agent is told: Policy own-order forbids/);
    expect(misspelt).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean `refund`') });
  });

  it('cancels a case, and lists it', async () => {
    expect((await cli('cases', 'cancel', opened.id, '--reason', 'withdrawn')).code).toBe(0);
    expect((await refunder.refund()).error.code).toBe('unauthorized');
    const [, ...lines] = (await cli('cases', 'list', '--state', 'cancelled')).stdout.trimEnd().split('\n');
    expect(lines.map((line) => line.split(/ +/))).toEqual([
      [opened.id, expect.any(String), 'order', 'cancelled', 'agent:support', '{"order":17}'],
    ]);
    expect(await cli('cases', 'show', 'case_none')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no such case'),
    });
  });
});
