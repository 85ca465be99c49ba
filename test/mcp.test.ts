import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Gateway, Vendor } from '#libs/testkit';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const DEPOT_TOOLS = 2001;
const ORDER = { name: 'shop__getOrder', arguments: { path: { id: 'o1' } } };
let vendor, gateway, key;

/** The shop, and a depot with one tool more than a page holds. */
function filesFor(vendorUrl) {
  const files = shopFiles(vendorUrl, { agents: 'stocker: { tools: ["depot.*"] }' });
  const paths = Array.from({ length: DEPOT_TOOLS }, (_, n) => [
    `/bays/${n}`,
    { get: { operationId: `getBay${n}`, responses: { 200: { description: 'ok' } } } },
  ]);
  const spec = { openapi: '3.1.0', info: { title: 'Depot', version: '1' }, paths: Object.fromEntries(paths) };
  const depot = `  depot: { target: open_api, base_url: "${vendorUrl}", spec: depot.json, allow_private: true }`;
  return {
    ...files,
    'depot.json': JSON.stringify(spec),
    'workspace.yaml': files['workspace.yaml'].replace('agents:', `${depot}\nagents:`),
  };
}

beforeAll(async () => {
  vendor = await Vendor.start();
  gateway = await Gateway.start({ files: filesFor(vendor.url), env: { SHOP_TOKEN } });
  ({ key } = await gateway.createKey('support'));
});
afterAll(() => Promise.all([gateway?.stop(), vendor.stop()]));
beforeEach(() => vendor.reset());

describe.each([
  ['SDK 1', Client1, Transport1, {}, '2025-11-25'],
  ['SDK 2, legacy', Client, StreamableHTTPClientTransport, {}, '2025-11-25'],
  [
    'SDK 2, modern',
    Client,
    StreamableHTTPClientTransport,
    { versionNegotiation: { mode: 'auto' } },
    '2026-07-28',
  ],
])('%s', (label, SdkClient, Transport, options, version) => {
  const opened = [];
  const faults = [];
  let client;

  async function connect(bearer) {
    const requestInit = { headers: { authorization: `Bearer ${bearer}` } };
    const connecting = new SdkClient({ name: 'test', version: '1' }, options);
    opened.push(connecting);
    await connecting.connect(new Transport(new URL('/mcp', gateway.url), { requestInit }));
    return connecting;
  }

  beforeAll(async () => {
    client = await connect(key);
    client.onerror = (error) => faults.push(error);
  });
  afterEach(() => expect(faults).toEqual([]));
  afterAll(() => Promise.all(opened.map((each) => each.close())));

  it(`speaks ${version}`, () => {
    expect(client.transport.protocolVersion).toBe(version);
    expect(client.getServerVersion().name).toBe('counterfoil');
  });

  it("lists the agent's tools and no others", async () => {
    expect((await client.listTools()).tools).toMatchObject([
      { name: 'get_receipt', annotations: { readOnlyHint: true } },
      { name: 'shop__createRefund', _meta: { 'counterfoil/id': 'shop.createRefund' } },
      { name: 'shop__deleteOrder', annotations: { readOnlyHint: false, destructiveHint: true } },
      { name: 'shop__getOrder', annotations: { readOnlyHint: true, destructiveHint: false } },
    ]);
  });

  it('reaches every tool of a list of two pages', async () => {
    const stocker = await connect((await gateway.createKey('stocker')).key);
    // SDK 2 follows the cursor by itself.
    const pages = [await stocker.listTools()];
    if (SdkClient === Client1) pages.push(await stocker.listTools({ cursor: pages[0].nextCursor }));
    const names = pages.flatMap(({ tools }) => tools.map(({ name }) => name));
    const bays = Array.from({ length: DEPOT_TOOLS }, (_, n) => `depot__getBay${n}`);
    expect(names).toEqual([...bays.sort(), 'get_receipt']);
    expect(pages.at(-1).nextCursor).toBeUndefined();
    await expect(stocker.listTools({ cursor: 'nonsense' })).rejects.toMatchObject({ code: -32602 });
  });

  it.each(['shop__getOrder', 'shop.getOrder'])('calls %s, and its receipt is committed', async (name) => {
    const { content, structuredContent, _meta } = await client.callTool({ ...ORDER, name });
    expect(structuredContent).toEqual({ method: 'GET', url: '/orders/o1', body: '' });
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    expect(vendor.seen[0].headers.authorization).toBe(`Bearer ${SHOP_TOKEN}`);
    const receipt = _meta['counterfoil/receipt'];
    expect(receipt).toMatchObject({
      outcome: 'succeeded',
      verification: 'unverified',
      trust: 'gateway_observed',
    });
    expect((await gateway.edge(key, 'GET', `/v1/receipts/${receipt.id}`)).body).toMatchObject(receipt);
  });

  it.each([
    ['image/png', { type: 'image', data: 'AP8=' }],
    ['application/pdf', { type: 'resource', resource: { blob: 'AP8=', mimeType: 'application/pdf' } }],
  ])('receives %s', async (type, content) => {
    vendor.respond = (_, response) =>
      response.writeHead(200, { 'content-type': type }).end(Buffer.from([0, 255]));
    expect((await client.callTool(ORDER)).content).toMatchObject([content]);
  });

  it.each([
    ['unknown_tool', 'shop__żółw', {}, /List the tools/],
    ['unknown_tool', 'depot__getBay1', {}, /List the tools/],
    ['invalid_arguments', 'shop__createRefund', { body: { amount: 'all' } }, /amount/],
    ['policy_denied', 'shop__createRefund', { body: { amount: 5001 } }, /tell the user/],
  ])('shows the model %s for %s', async (code, name, args, advice) => {
    expect(await client.callTool({ name, arguments: args })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(advice) }],
      _meta: {
        'counterfoil/error': { code, retryable: false },
        'counterfoil/receipt': { outcome: 'denied' },
      },
    });
    expect(vendor.seen).toEqual([]);
  });

  it("shows the model the vendor's error, less the secret", async () => {
    vendor.respond = ({ headers }, response) =>
      response.writeHead(403).end(JSON.stringify({ bad: headers.authorization }));
    expect(await client.callTool(ORDER)).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('403') }, { text: '{"bad":"Bearer [redacted]"}' }],
    });
  });

  it('replays under the key in _meta, and joins the trace there', async () => {
    const traceId = 'ab'.repeat(16);
    const _meta = { 'counterfoil/idempotency-key': label, traceparent: `00-${traceId}-${'cd'.repeat(8)}-01` };
    const refund = { name: 'shop__createRefund', arguments: { body: { amount: 5 } }, _meta };
    const { id } = (await client.callTool(refund))._meta['counterfoil/receipt'];
    expect((await client.callTool(refund))._meta).toMatchObject({
      'counterfoil/receipt': { id },
      'counterfoil/replayed': true,
    });
    expect(vendor.seen).toHaveLength(1);
    expect((await gateway.edge(key, 'GET', `/v1/receipts/${id}`)).body).toMatchObject({ traceId });
  });

  it('cannot connect with an unknown key', async () => {
    await expect(connect(`cf_live_${'0'.repeat(64)}`)).rejects.toThrow(/unauthorized|401/i);
  });
});

describe('plain HTTP', () => {
  const post = (body, headers) => gateway.edge(key, 'POST', '/mcp', body, headers);
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };

  it('calls with no initialize, and every number keeps its digits', async () => {
    const body = '{"amount":1,"reference":4611686018427387905,"rate":1.50}';
    vendor.respond = (seen, response) => response.end(seen.body);
    const { text, headers } = await post(
      `{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"shop.createRefund","arguments":{"body":${body}}}}`,
    );
    expect(text).toContain('"id":9007199254740993,');
    expect(text).toContain(`"structuredContent":${body}`);
    expect(headers.has('mcp-session-id')).toBe(false);
  });

  it('accepts a notification with an empty 202', async () => {
    const answered = await post({ jsonrpc: '2.0', method: 'notifications/initialized' });
    expect(answered).toMatchObject({ status: 202, text: '' });
  });

  it.each(['GET', 'DELETE', 'PUT'])('answers %s with 405', async (method) => {
    const { status, headers } = await gateway.edge(key, method, '/mcp');
    expect([status, headers.get('allow')]).toEqual([405, 'POST']);
  });

  it.each([
    ['a batch', [ping], {}, 400, -32600],
    ['bad JSON', '{', {}, 400, -32700],
    ['deep JSON', '['.repeat(1_000_000), {}, 400, -32700],
    ['an Accept with no JSON', ping, { accept: 'text/html' }, 406, -32600],
    ['plain text', ping, { 'content-type': 'text/plain' }, 415, -32600],
    ['a modern header alone', ping, { 'mcp-protocol-version': '2026-07-28' }, 400, -32602],
  ])('refuses %s', async (_, body, headers, status, code) => {
    expect(await post(body, headers)).toMatchObject({ status, body: { jsonrpc: '2.0', error: { code } } });
  });
});
