import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { newId } from '#libs/contracts';
import { eventually, Gateway, Vendor } from '#libs/testkit';
import { approvalFiles, hold, newRefund, signIn } from './support/approvals.js';
import { holdAnswers, ORDER } from './support/fleet.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const MODERN = { versionNegotiation: { mode: 'auto' } };
const OPENS_URLS = { capabilities: { elicitation: { url: {} } } };
const opened = [];
let vendor, gateway, key, otherKey, finance;

beforeAll(async () => {
  vendor = await Vendor.start();
  const env = {
    SHOP_TOKEN,
    COUNTERFOIL_WAITS_MAX: '8',
    COUNTERFOIL_APPROVAL_URL: 'https://example.com/{workspace}/approvals/{id}',
  };
  gateway = await Gateway.start({ files: approvalFiles(vendor.url), env });
  ({ key } = await gateway.createKey('support'));
  otherKey = (await gateway.createKey('owned')).key;
  finance = await signIn(gateway, 'finance-lead');
});
afterAll(() => Promise.all([gateway?.stop(), vendor.stop()]));
beforeEach(() => vendor.reset());
afterEach(() => Promise.all(opened.splice(0).map((client) => client.close())));

const get = (path, as = key) => gateway.edge(as, 'GET', `/v1/${path}`);
const waitsOpen = (count) =>
  eventually(async () =>
    expect(await (await fetch(`${gateway.url}/metrics`)).text()).toContain(
      `\ncounterfoil_waits_open ${count}\n`,
    ),
  );

async function connect(SdkClient, options) {
  const client = new SdkClient({ name: 'test', version: '1' }, options);
  opened.push(client);
  const Transport = SdkClient === Client1 ? Transport1 : StreamableHTTPClientTransport;
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await client.connect(new Transport(new URL('/mcp', gateway.url), { requestInit }));
  return client;
}

/** Starts a destructive call, whose intent is a pending receipt until the vendor answers. */
async function pendingReceipt() {
  const release = holdAnswers(vendor);
  const calling = gateway.call(key, 'shop.deleteOrder', ORDER);
  await eventually(() => expect(vendor.seen).toHaveLength(1));
  const { receiptId } = (await gateway.entries()).findLast(({ kind }) => kind === 'intent');
  return { id: receiptId, finish: () => (release(), calling) };
}

describe('REST', () => {
  it("waits while a receipt is pending, and never for an unknown or another agent's", async () => {
    const { id, finish } = await pendingReceipt();
    const waiting = get(`receipts/${id}?wait=1h`);
    await waitsOpen(1);
    for (const query of ['', '?wait=100ms'])
      expect((await get(`receipts/${id}${query}`)).body.verification).toBe('pending');
    const unknown = await get(`receipts/${newId('rcpt')}?wait=50`);
    expect(unknown.status).toBe(404);
    expect((await get(`receipts/${id}?wait=50`, otherKey)).text).toBe(unknown.text);
    expect((await get('receipts/nonsense?wait=50')).text).toBe(unknown.text);
    expect((await get(`receipts/${id}?wait=soon`)).status).toBe(400);
    await finish();
    expect((await waiting).body).toMatchObject({ id, outcome: 'succeeded', verification: 'unverified' });
  });

  it('follows an approval from pending to spent, for its own agent only', async () => {
    const { id, receiptId, again } = await hold(gateway, key);
    expect((await get(`approvals/${id}`)).body).toMatchObject({
      id,
      state: 'pending',
      tool: 'shop.createRefund',
      approvers: ['finance'],
      heldReceiptId: receiptId,
    });
    const [unknown, theirs] = [
      await get(`approvals/${newId('apr')}?wait=50`),
      await get(`approvals/${id}?wait=50`, otherKey),
    ];
    expect([theirs.status, theirs.text]).toEqual([404, unknown.text]);
    const waiting = get(`approvals/${id}?wait=50`);
    await waitsOpen(1);
    await finance.approve(id);
    expect((await waiting).body).toMatchObject({
      state: 'approved',
      next: expect.stringContaining('same arguments'),
    });
    await again();
    const { body } = await gateway.call(key, 'wait_for_approval', { approvalId: id, wait_seconds: null });
    expect(body).toEqual({
      result: expect.objectContaining({ state: 'spent', next: expect.stringContaining('Do not') }),
    });
  });

  it("bounds an agent's waits, and ends one whose caller hangs up", async () => {
    const { id } = await hold(gateway, key);
    const hangUp = new AbortController();
    const init = { headers: { authorization: `Bearer ${key}` }, signal: hangUp.signal };
    const waiting = [1, 2].map(() =>
      fetch(`${gateway.url}/v1/approvals/${id}?wait=50`, init).catch(() => 'gone'),
    );
    await waitsOpen(2);
    expect((await get(`approvals/${id}?wait=50`)).body.error.code).toBe('rate_limited');
    expect((await get(`approvals/${id}`)).status).toBe(200);
    hangUp.abort();
    expect(await Promise.all(waiting)).toEqual(['gone', 'gone']);
    await waitsOpen(0);
  });

  it('tells nothing to a key that was revoked while it waited', async () => {
    const brief = await gateway.createKey('support');
    const { id } = await hold(gateway, brief.key);
    const waiting = get(`approvals/${id}?wait=50`, brief.key);
    await waitsOpen(1);
    await gateway.admin('DELETE', `/keys/${brief.id}`);
    await finance.approve(id);
    expect((await waiting).status).toBe(401);
  });

  it.each([{}, { id: 7 }, { id: 'x', wait_seconds: -1 }, { id: 'x', wait: 5 }])(
    'refuses get_receipt with %j',
    async (args) => {
      const { status, body } = await gateway.call(key, 'get_receipt', args);
      expect([status, body]).toEqual([
        400,
        { error: expect.objectContaining({ code: 'invalid_arguments' }) },
      ]);
    },
  );
});

describe.each([
  ['SDK 1, which opens URLs', Client1, OPENS_URLS],
  ['SDK 2, legacy, which opens URLs', Client, OPENS_URLS],
  [
    'SDK 2, modern, which only shows forms',
    Client,
    { ...MODERN, capabilities: { elicitation: { form: {} } } },
  ],
])('%s', (_label, SdkClient, options) => {
  it('waits for a receipt, and leaves none for asking', async () => {
    const client = await connect(SdkClient, options);
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['get_receipt', 'wait_for_approval']),
    );
    const { id, finish } = await pendingReceipt();
    const now = await client.callTool({ name: 'get_receipt', arguments: { id } });
    expect(JSON.parse(now.content[0].text)).toMatchObject({
      verification: 'pending',
      next: expect.stringContaining('wait_seconds'),
    });
    const waiting = client.callTool({ name: 'get_receipt', arguments: { id, wait_seconds: 600 } });
    await waitsOpen(1);
    await finish();
    expect((await waiting).structuredContent).toMatchObject({ id, outcome: 'succeeded' });
    expect(JSON.stringify(await gateway.entries())).not.toContain('get_receipt');
  });

  it.each([
    ['approve', 'approved', false],
    ['reject', 'rejected', true],
  ])('is held, waits, and hears a person %s', async (verb, state, isError) => {
    const client = await connect(SdkClient, options);
    const call = { name: 'shop__createRefund', arguments: newRefund() };
    const held = await client.callTool(call);
    const { approvalId } = held._meta['counterfoil/error'];
    expect(held).toMatchObject({ isError: true, content: [{ text: expect.stringContaining(approvalId) }] });
    const waiting = client.callTool({ name: 'wait_for_approval', arguments: { approvalId } });
    await waitsOpen(1);
    await finance[verb](approvalId, { reason: 'I looked.' });
    expect((await waiting).structuredContent).toMatchObject({ state, reason: 'I looked.' });
    expect((await client.callTool(call)).isError).toBe(isError);
    expect(vendor.seen).toHaveLength(isError ? 0 : 1);
  });
});

describe('a modern client that opens URLs', () => {
  async function callAnswering(action, onPage, amount = undefined) {
    const client = await connect(Client, { ...MODERN, ...OPENS_URLS });
    const pages = [];
    client.setRequestHandler('elicitation/create', async ({ params }) => {
      pages.push(params);
      await onPage(params.url.split('/').at(-1));
      return { action };
    });
    return {
      pages,
      result: await client.callTool({ name: 'shop__createRefund', arguments: newRefund(amount) }),
    };
  }

  it('is sent to the page, waits there, and runs once approved', async () => {
    let approving;
    const { pages, result } = await callAnswering(
      'accept',
      (id) => void (approving = waitsOpen(1).then(() => finance.approve(id))),
    );
    await approving;
    expect(pages).toMatchObject([
      {
        mode: 'url',
        url: expect.stringMatching(/^https:\/\/example.com\/acme\/approvals\/apr_\w+$/),
        message: expect.stringContaining('finance'),
      },
    ]);
    expect(result._meta['counterfoil/receipt'].outcome).toBe('succeeded');
    expect(vendor.seen).toHaveLength(1);
  });

  it.each([
    ['accept', 'reject', 'approval_rejected'],
    ['decline', 'approve', 'approval_required'],
  ])('runs nothing after "%s" and "%s"', async (action, verb, code) => {
    const { result } = await callAnswering(action, (id) => finance[verb](id, { reason: 'So.' }));
    expect(result).toMatchObject({ isError: true, _meta: { 'counterfoil/error': { code } } });
    expect(vendor.seen).toEqual([]);
  });

  it('is not asked about a call that needs no approval', async () => {
    expect(await callAnswering('accept', undefined, 5)).toMatchObject({
      pages: [],
      result: { isError: false },
    });
  });
});

describe('at the end', () => {
  it('answers its waits as soon as edge drains', async () => {
    const { id } = await hold(gateway, key);
    const waiting = get(`approvals/${id}?wait=50`);
    await waitsOpen(1);
    await gateway.halt();
    expect((await waiting).body.state).toBe('pending');
  });

  it('waits for a call that edge gave up on, and hides wait_for_approval where nothing is held', async () => {
    gateway = await gateway.stop().then(() =>
      Gateway.start({
        files: shopFiles(vendor.url),
        env: { SHOP_TOKEN, COUNTERFOIL_CALL_TIMEOUT_MS: '4000' },
      }),
    );
    ({ key } = await gateway.createKey('support'));
    expect((await get('tools')).text).not.toContain('wait_for_approval');
    expect((await gateway.call(key, 'wait_for_approval')).body.error.code).toBe('unknown_tool');

    const release = holdAnswers(vendor);
    const { id, outcome } = (await gateway.call(key, 'shop.getOrder', ORDER)).body.receipt;
    expect(outcome).toBe('unknown');
    expect((await get(`receipts/${id}`)).body.error).toMatchObject({
      code: 'not_found',
      inFlight: true,
      retryable: true,
    });
    const theirs = await get(`receipts/${id}?wait=50`, (await gateway.createKey('reader')).key);
    expect(theirs.text).toBe((await get(`receipts/${newId('rcpt')}`)).text);
    const waiting = get(`receipts/${id}?wait=50`);
    await waitsOpen(1);
    release();
    expect((await waiting).body).toMatchObject({ id, outcome: 'succeeded' });
  }, 120_000);
});
