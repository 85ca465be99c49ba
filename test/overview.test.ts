import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { setupsOf } from '#libs/clients';
import {
  AgentPage,
  AgentView,
  KeyPage,
  ConnectionView,
  SpendReport,
  ToolDetail,
  ToolPage,
  TriedCall,
} from '#libs/contracts';
import { eventually } from '#libs/testkit';
import { readSources } from '#libs/workspace';
import { signIn } from './support/approvals.js';
import { ask, CLAUDE_COST, GPT_COST } from './support/models.js';
import { CAP_RULE, startOverview } from './support/overview.js';

let stage, gateway;

beforeAll(async () => {
  stage = await startOverview();
  ({ gateway } = stage);
}, 120_000);
afterAll(() => stage?.stop());

async function get(path) {
  const { status, body, text } = await gateway.admin('GET', path);
  expect([path, status]).toEqual([path, 200]);
  expect(text).not.toMatch(/CANARY|cf_(live|test)_/);
  return body;
}
const healthOf = async (name) => ConnectionView.parse(await get(`/connections/${name}`)).health;
const refund = (amount) => ({ body: { amount } });
const explain = (body) => gateway.admin('POST', '/explain', body);

it('says where agents reach the gateway', async () => {
  expect(await get('/gateway')).toMatchObject({ url: gateway.url });
});

describe('connections', () => {
  it('lists each with its tier, its ceiling and what it lacks', async () => {
    expect((await get('/connections')).connections).toMatchObject([
      { name: 'mail', health: { state: 'incomplete', missingSecrets: ['MAIL_TOKEN'] } },
      {
        name: 'shop',
        tier: 'native',
        ceiling: 'gateway_observed',
        mayVerify: true,
        health: { state: 'idle' },
      },
      { name: 'wiki', tier: 'federated', ceiling: 'broker_attested', mayVerify: false, tools: 2 },
    ]);
    expect((await get('/connections/wiki')).origin).toBe(new URL(stage.remote.url).origin);
    const misspelt = await gateway.admin('GET', '/connections/shpo');
    expect([misspelt.status, misspelt.body.error.message]).toEqual([404, expect.stringContaining('shop')]);
  });

  it('judges health by what the vendor did, and not by what policy refused', async () => {
    const answer = async (status, amount = 5) => {
      stage.vendor.respond = (_request, response) =>
        response.writeHead(status, { 'content-type': 'application/json' }).end('{"id":"re_1"}');
      await gateway.call(stage.key, 'shop.createRefund', refund(amount));
      return (await healthOf('shop')).state;
    };
    expect([await answer(500, 200_000), await answer(200), await answer(404)]).toEqual([
      'idle',
      'healthy',
      'healthy',
    ]);
    expect([await answer(401), await answer(401), await answer(401)]).toEqual([
      'degraded',
      'degraded',
      'failing',
    ]);
    expect((await healthOf('shop')).recent.map(({ vendorStatus }) => vendorStatus)).toEqual([
      401, 401, 401, 404, 200,
    ]);
    await gateway.admin('POST', '/connections/shop/disconnect');
    expect((await healthOf('shop')).state).toBe('disconnected');
    await gateway.admin('POST', '/connections/shop/reconnect');
  });

  it('counts drift against a connection', async () => {
    stage.drift();
    await gateway.admin('POST', '/drift/wiki');
    expect(await healthOf('wiki')).toMatchObject({
      state: 'degraded',
      drift: { state: 'drifted', changes: 3 },
    });
  });

  it('searches and pages tools', async () => {
    const page = async (query) => ToolPage.parse(await get(`/tools?${query}`));
    expect(await page('connection=wiki&limit=1')).toMatchObject({
      tools: [{ id: 'wiki.history' }],
      total: 2,
      nextOffset: 1,
    });
    expect(await page('connection=wiki&offset=1')).toEqual({
      tools: [expect.objectContaining({ id: 'wiki.search' })],
      total: 2,
    });
    expect((await page('q=WORDS+finds')).tools).toMatchObject([{ id: 'wiki.search' }]);
    expect((await page('connection=wiki&access=read')).total).toBe(0);
    expect(ToolDetail.parse(await get('/tools/wiki.search')).inputSchema.required).toEqual(['query']);
  });
});

describe('explain', () => {
  it('names what decides a call, and sends and records nothing', async () => {
    const traces = async () => [
      stage.vendor.seen.length,
      (await get('/receipts')).receipts.length,
      await get('/approvals'),
    ];
    const before = await traces();
    const tried = async (amount, agent = 'support') =>
      TriedCall.parse((await explain({ agent, tool: 'shop.createRefund', arguments: refund(amount) })).body);
    expect(await tried(5)).toMatchObject({
      decision: 'allow',
      policies: ['support-may-call'],
      limits: [{ adds: '5' }],
    });
    expect(await tried(60_000)).toMatchObject({
      decision: 'hold',
      approvers: ['finance'],
      limits: [{ neverFits: true }],
    });
    expect(await tried('five')).toMatchObject({
      decision: 'invalid',
      reason: expect.stringContaining('amount'),
    });
    expect(await tried(5, 'research')).toMatchObject({
      decision: 'hidden',
      reason: expect.stringContaining('wiki.*'),
    });
    const denied = await tried(200_000);
    expect(denied.decision).toBe('deny');
    expect(denied.inScope).toContainEqual({
      id: 'refund-cap',
      effect: 'forbid',
      result: 'matched',
      text: CAP_RULE,
    });
    expect(await traces()).toEqual(before);
  });

  it('names the fault in a bad request', async () => {
    const faultOf = async (body) =>
      explain(body).then(({ status, body }) => `${status} ${body.error.message}`);
    expect(await faultOf('{"agent":')).toMatch(/^400 The body is not JSON/);
    expect(await faultOf({ agent: 'support', tool: 'x', arguments: [] })).toMatch(/^400 .*arguments/);
    expect(await faultOf('{"agent":"support","tool":"x","arguments":5}')).toMatch(/^400 .*arguments/);
    expect(await faultOf({ agent: 'suport', tool: 'x' })).toMatch(/^404 .*support/);
    expect((await gateway.admin('GET', '/spend?month=2027-13')).status).toBe(400);
  });
});

it('sums spend by day, agent and model, to the micro-USD that budgets count', async () => {
  const research = await gateway.createKey('research');
  await stage.chat(stage.key, 'gpt-5');
  await stage.chat(stage.key, 'claude-sonnet');
  await stage.chat(research.key, 'gpt-5');
  await gateway.admin('DELETE', `/keys/${research.id}`);
  const total = 2 * GPT_COST + CLAUDE_COST;
  await eventually(async () =>
    expect(SpendReport.parse(await get('/spend'))).toMatchObject({
      microUsd: total,
      calls: 3,
      budgetMicroUsd: 500_000_000,
      days: [{ microUsd: total, parts: [2 * GPT_COST, CLAUDE_COST] }],
      agents: [
        { name: 'support', budgetMicroUsd: 50_000_000 },
        { name: 'research', microUsd: GPT_COST },
      ],
      items: [{ name: 'gpt-5', calls: 2, inputTokens: 24, outputTokens: 14 }, { name: 'claude-sonnet' }],
    }),
  );
  expect(await get('/spend?agent=support')).toMatchObject({
    microUsd: GPT_COST + CLAUDE_COST,
    budgetMicroUsd: 50_000_000,
  });
  expect(await get('/spend?month=2020-02')).toMatchObject({ microUsd: 0, days: [], agents: [] });
  expect(AgentPage.parse(await get('/agents')).agents).toMatchObject([
    { name: 'research', liveKeys: 0, spentMicroUsd: GPT_COST },
    { name: 'support', liveKeys: 1, spentMicroUsd: GPT_COST + CLAUDE_COST },
  ]);
});

describe('agents', () => {
  it('searches and pages them, and shows one with its terms', async () => {
    expect(await get('/agents?limit=1')).toMatchObject({
      agents: [{ name: 'research' }],
      total: 2,
      nextOffset: 1,
    });
    expect(await get('/agents?q=RESEA')).toMatchObject({ agents: [{ name: 'research' }], total: 1 });
    expect(AgentView.parse(await get('/agents/support'))).toMatchObject({
      groups: ['support'],
      tools: ['shop.*', 'wiki.*'],
      budgetMicroUsd: 50_000_000,
    });
  });

  it('counts a key as live until it expires', async () => {
    const { status } = await gateway.admin('POST', '/keys', { agent: 'research', expiresAfter: '1s' });
    expect(status).toBe(201);
    const { id } = await gateway.createKey('research');
    await eventually(async () => expect((await get('/agents/research')).liveKeys).toBe(1));
    await gateway.admin('DELETE', `/keys/${id}`);
    expect((await get('/agents/research')).liveKeys).toBe(0);
  });
});

it.each([
  ['/agents/nobody', 404, 'no such agent'],
  ['/tools/shop.nothing', 404, 'no such tool'],
  ['/tools?connection=shpo', 404, 'shop'],
  ['/tools?access=all', 400, 'access'],
  ['/tools?limit=1001', 400, 'limit'],
  ['/agents?offset=-1', 400, 'offset'],
  ['/spend?moth=2027-01', 400, 'moth'],
])('names the fault in %s', async (path, status, cause) => {
  expect(await gateway.admin('GET', path)).toMatchObject({
    status,
    body: { error: { message: expect.stringContaining(cause) } },
  });
});

describe('the lines for a client', () => {
  const firstOf = async (client) =>
    setupsOf((await get('/gateway')).url, stage.key).find((each) => each.client === client).snippets[0].text;

  it.each([
    [
      'OpenAI SDK',
      `(await client.chat.completions.create(${JSON.stringify(ask('gpt-5'))})).object`,
      'chat.completion',
    ],
    [
      'Anthropic SDK',
      `(await client.messages.create(${JSON.stringify(ask('claude-sonnet'))})).type`,
      'message',
    ],
    ['MCP SDK', '(await client.listTools()).tools.map(({ name }) => name)', 'shop__createRefund'],
  ])('run as they stand in the %s', async (client, use, printed) => {
    const program = `${await firstOf(client)}\nconsole.log(${use});\nawait client.close?.();`;
    const run = promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], { env: {} });
    expect((await run).stdout).toContain(printed);
  });

  it.each([
    ['Cursor', 'mcpServers'],
    ['VS Code', 'servers'],
  ])('name a server that answers %s', async (client, section) => {
    const { url, headers } = JSON.parse(await firstOf(client))[section].counterfoil;
    const answer = await fetch(url, {
      method: 'POST',
      headers: {
        ...headers,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: '{"jsonrpc":"2.0","id":1,"method":"tools/list"}',
    });
    expect(await answer.text()).toContain('shop__createRefund');
  });
});

it('says of each key whether edge would take it, and pages them', async () => {
  const page = async (query) => KeyPage.parse(await get(`/keys?${query}`));
  const { id, key } = await gateway.createKey('research');
  const standing = async () => [
    (await page('agent=research&order=newest&limit=1')).keys[0],
    (await gateway.edge(key, 'GET', '/v1/models')).status,
  ];
  expect(await standing()).toMatchObject([{ id, state: 'live', revokedAt: null }, 200]);
  expect((await page('agent=research')).keys.map(({ state }) => state)).toEqual([
    'revoked',
    'expired',
    'revoked',
    'live',
  ]);
  expect(await page('state=live&limit=1')).toMatchObject({
    keys: [{ agent: 'support' }],
    total: 2,
    nextOffset: 1,
  });
  expect(await page(`q=${id}`)).toMatchObject({ keys: [{ id }], total: 1 });

  const files = await readSources(gateway.folder);
  const renamed = { ...files, 'workspace.yaml': files['workspace.yaml'].replace('research:', 'study:') };
  expect((await gateway.admin('PUT', '', { files: renamed })).status).toBe(200);
  await eventually(async () => expect(await standing()).toMatchObject([{ id, state: 'dormant' }, 401]));
});

it('is closed to an approver', async () => {
  const approver = await signIn(gateway, 'finance-lead');
  for (const path of ['/gateway', '/connections', '/tools', '/agents', '/keys', '/cases', '/spend'])
    expect([path, (await approver.send('GET', path)).status]).toEqual([path, 403]);
  expect((await approver.send('POST', '/explain', { agent: 'support', tool: 'x' })).status).toBe(403);
});

it('lists every key, oldest first, to a client that asks for no page', async () => {
  const ids = (await get('/keys')).keys.map(({ id }) => id);
  while (ids.length < 55) ids.push((await gateway.createKey('support')).id);
  const { keys, nextOffset } = await get('/keys');
  expect([keys.map(({ id }) => id), nextOffset]).toEqual([ids, undefined]);
  expect(keys.at(-1)).toMatchObject({ agent: 'support', revokedAt: null });
});
