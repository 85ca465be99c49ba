import { gzipSync } from 'node:zlib';
import { eventually, Gateway, Vendor } from '#libs/testkit';
import { rawRequest, stall } from './support/raw-http.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const LIMIT = 8 * 2 ** 20;
const REFUND = '/v1/tools/shop.createRefund';
const ORDER = { path: { id: 'o1' } };
const PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}';
let vendor, gateway, key, keyId, idler, hoarder;

beforeAll(async () => {
  vendor = await Vendor.start();
  const env = {
    SHOP_TOKEN,
    COUNTERFOIL_ALLOWED_HOSTS: 'Gateway.example',
    COUNTERFOIL_ALLOWED_ORIGINS: 'https://app.example, https://other.example/',
  };
  const agents = 'hasty: { groups: [support], tools: ["shop.*"], requests_per_minute: 1 }';
  gateway = await Gateway.start({ files: shopFiles(vendor.url, { agents }), env });
  ({ key, id: keyId } = await gateway.createKey('support'));
  // Opened now, so that their seconds pass while the other tests run.
  hoarder = stall(
    gateway.url,
    `POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${key}\r\nContent-Length: ${2 ** 30}\r\n\r\n`,
  );
  idler = stall(gateway.url, 'POST /mcp HTTP/1.1\r\nHost: localhost\r\n');
});
afterAll(() => Promise.all([gateway?.stop(), vendor.stop()]));
beforeEach(() => vendor.reset());

function send(path, body, headers = {}, method = 'POST') {
  const usual = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  return rawRequest(gateway.url, { method, path, body, headers: { ...usual, ...headers } });
}
const get = (path, headers) => send(path, undefined, headers, 'GET');
const refusal = (status, code, cause = '') => ({
  status,
  body: { error: { code, message: expect.stringMatching(cause), retryable: expect.any(Boolean) } },
});

/** The two ways to make one call, each with its arguments as JSON text. */
const DOORS = [
  ['REST', REFUND, (args) => `{"arguments":${args}}`],
  [
    'MCP',
    '/mcp',
    (args) =>
      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"shop__createRefund","arguments":${args}}}`,
  ],
];

describe.each(DOORS)('%s', (_, path, wrap) => {
  const small = wrap('{"body":{"amount":1}}');
  const sized = (bytes) => {
    const withNote = (note) => wrap(`{"body":{"amount":1,"note":"${note}"}}`);
    return withNote('x'.repeat(bytes - withNote('').length));
  };

  it.each([
    [{ host: 'localhost:1234' }, 200],
    [{ host: '[::1]:1234' }, 200],
    [{ host: 'gateway.EXAMPLE:443' }, 200],
    [{ host: 'elsewhere.example' }, 403],
    [{ host: 'localhost.elsewhere.example' }, 403],
    [{ origin: 'http://localhost:6274' }, 200],
    [{ origin: 'https://app.example' }, 200],
    [{ origin: 'https://other.example' }, 200],
    [{ origin: 'http://app.example' }, 403],
    [{ origin: 'https://gateway.example' }, 403],
    [{ origin: 'null' }, 403],
  ])('answers %j with %d', async (headers, status) => {
    const expected = status === 200 ? { status } : refusal(403, 'forbidden', 'COUNTERFOIL_ALLOWED_');
    expect(await send(path, small, headers)).toMatchObject(expected);
    expect(vendor.seen).toHaveLength(Number(status === 200));
  });

  it('lets a page of an allowed origin call and read the answer, and no other page', async () => {
    const asking = {
      authorization: undefined,
      'access-control-request-method': 'POST',
      'access-control-request-headers': 'authorization,content-type',
    };
    const origin = 'https://app.example';
    expect(await send(path, undefined, { ...asking, origin }, 'OPTIONS')).toMatchObject({
      status: 204,
      headers: {
        'access-control-allow-origin': origin,
        'access-control-allow-headers': 'authorization,content-type',
      },
    });
    const { headers } = await send(path, small, { origin, authorization: undefined });
    expect(headers['access-control-allow-origin']).toBe(origin);
    const stranger = await send(path, undefined, { ...asking, origin: 'https://no.example' }, 'OPTIONS');
    expect([stranger.status, stranger.headers['access-control-allow-origin']]).toEqual([403, undefined]);
  });

  it.each([undefined, 'Basic YTpi', 'Bearer', 'Bearer nonsense', `Bearer cf_live_${'0'.repeat(64)}`])(
    'refuses the authorization %s',
    async (authorization) => {
      expect(await send(path, small, { authorization })).toMatchObject({
        ...refusal(401, 'unauthorized'),
        headers: { 'www-authenticate': 'Bearer' },
      });
    },
  );

  it('takes a body with a BOM, CRLF and a charset', async () => {
    const body = `\uFEFF\r\n${wrap('{"body":\r\n{"amount":1,"note":"żółw"}}')}\r\n`;
    await send(path, body, { 'content-type': 'Application/JSON; charset=UTF-8' });
    expect(vendor.seen).toMatchObject([{ body: '{"amount":1,"note":"żółw"}' }]);
  });

  it('carries a body of exactly 8 MiB to the vendor', async () => {
    vendor.respond = (_, response) => response.end('{}');
    const body = sized(LIMIT);
    expect((await send(path, body)).text).toContain('"outcome":"succeeded"');
    expect(JSON.parse(vendor.seen[0].body).note).toHaveLength(body.lastIndexOf('x') - body.indexOf('xx') + 1);
  });

  it('tells a client that is still sending that its body is too large', async () => {
    for (const bytes of [LIMIT + 1, 2 * LIMIT, 3 * LIMIT]) {
      const answered = await gateway.edge(key, 'POST', path, sized(bytes));
      expect(answered).toMatchObject(refusal(413, 'too_large', '8 MiB'));
    }
    const chunked = await send(path, sized(2 * LIMIT), { 'transfer-encoding': 'chunked' });
    expect(chunked).toMatchObject(refusal(413, 'too_large'));
    expect(vendor.seen).toEqual([]);
  });

  it('refuses a declared length that is too large before any of the body comes', async () => {
    const answered = await send(path, '', { 'content-length': 2 ** 30 });
    expect(answered).toMatchObject(refusal(413, 'too_large'));
  });

  it.each([
    ['cut short', small.slice(0, -1), /cannot be read as JSON/],
    ['with a trailing comma', wrap('{"body":{"amount":1,}}'), /position \d+/],
    ['with two amounts', wrap('{"body":{"amount":1,"amount":9999}}'), /Duplicate key 'amount'/],
    ['nested too deeply', wrap(`{"body":${'['.repeat(100_000)}${']'.repeat(100_000)}}`), /64 levels/],
    ['in Latin-1', Buffer.from(wrap('{"body":{"amount":1,"note":"é"}}'), 'latin1'), /not UTF-8/],
    ['whose arguments are a list', wrap('[]'), /"arguments"/],
  ])('says what is wrong with JSON %s', async (_, body, cause) => {
    expect((await send(path, body)).body.error.message).toMatch(cause);
    expect(vendor.seen).toEqual([]);
  });

  it('says that a compressed body is not taken', async () => {
    const answered = await send(path, gzipSync(small), { 'content-encoding': 'gzip' });
    expect(answered).toMatchObject(refusal(415, 'unsupported_media_type', 'Content-Encoding'));
  });

  it.each(['', 'k'.repeat(256)])('refuses an idempotency key of the wrong length', async (value) => {
    expect((await send(path, small, { 'idempotency-key': value })).text).toContain('1 to 255 characters');
    expect(vendor.seen).toEqual([]);
  });
});

describe('/mcp', () => {
  it.each([
    [{ accept: 'application/json, text/event-stream' }, 200],
    [{ accept: '*/*' }, 200],
    [{ accept: undefined }, 200],
    [{ accept: 'text/event-stream' }, 406],
    [{ accept: 'application/json;q=0, */*' }, 406],
    [{ 'content-type': undefined }, 415],
    [{ 'content-type': 'application/x-www-form-urlencoded' }, 415],
    [{ 'content-type': 'application/json-seq' }, 415],
    [{ 'content-type': 'not a type' }, 415],
  ])('answers %j with %d', async (headers, status) => {
    expect((await send('/mcp', PING, headers)).status).toBe(status);
  });

  it('runs no part of a batch', async () => {
    const { status, body } = await send('/mcp', `[${DOORS[1][2]('{"body":{"amount":1}}')}]`);
    expect([status, body.error.message]).toEqual([400, expect.stringContaining('Batches')]);
    expect(vendor.seen).toEqual([]);
  });
});

describe('the REST twin', () => {
  const rpc = async (method, params) =>
    (await gateway.edge(key, 'POST', '/mcp', { jsonrpc: '2.0', id: 1, method, params })).body.result;

  it('lists what MCP lists', async () => {
    const listed = (await rpc('tools/list')).tools.map(({ name, inputSchema, _meta }) => ({
      id: _meta['counterfoil/id'],
      name,
      inputSchema,
    }));
    expect(listed).toHaveLength(4);
    const { tools } = (await get('/v1/tools')).body;
    expect(tools.sort((a, b) => a.name.localeCompare(b.name))).toMatchObject(listed);
  });

  it.each([
    [404, 'unknown_tool', 'shop.nothing/at/all', {}],
    [400, 'invalid_arguments', 'shop.createRefund', { body: {} }],
    [403, 'policy_denied', 'shop.createRefund', { body: { amount: 5001 } }],
  ])('gives %d and the same %s as MCP', async (status, code, name, args) => {
    const error = (await rpc('tools/call', { name, arguments: args }))._meta['counterfoil/error'];
    expect(error.code).toBe(code);
    const answered = await gateway.call(key, name, args);
    expect(answered).toMatchObject({ status, body: { error, receipt: { outcome: 'denied' } } });
  });

  it('replays a call that MCP made under the same key', async () => {
    const _meta = { 'counterfoil/idempotency-key': 'twin' };
    const first = await rpc('tools/call', { name: 'shop__getOrder', arguments: ORDER, _meta });
    const { body, headers } = await gateway.call(key, 'shop.getOrder', ORDER, { 'idempotency-key': 'twin' });
    expect(body).toEqual({ result: first.structuredContent, receipt: first._meta['counterfoil/receipt'] });
    expect([headers.get('idempotent-replayed'), vendor.seen.length]).toEqual(['true', 1]);
  });

  it('says when to come back after a rate limit', async () => {
    const hasty = (await gateway.createKey('hasty')).key;
    // Three, in case a minute ends between the first two.
    const answers = await Promise.all([1, 2, 3].map(() => gateway.call(hasty, 'shop.getOrder', ORDER)));
    const limited = answers.find(({ status }) => status !== 200);
    expect(limited).toMatchObject(refusal(429, 'rate_limited'));
    expect(Number(limited.headers.get('retry-after'))).toBeGreaterThan(0);
  });

  it('shows a receipt to its own agent alone', async () => {
    const path = `/v1/receipts/${(await gateway.call(key, 'shop.getOrder', ORDER)).body.receipt.id}`;
    expect((await get(path)).body).toMatchObject({ agent: 'support', tool: 'shop.getOrder', keyId });
    const reader = (await gateway.createKey('reader')).key;
    expect(await gateway.edge(reader, 'GET', path)).toMatchObject(refusal(404, 'not_found'));
  });

  it.each([
    ['arguments at the top', REFUND, '{"body":{"amount":1}}', 400, 'invalid_request', '"arguments"'],
    ['no name', '/v1/tools/', '{}', 400, 'invalid_request', '1 to 256'],
    ['a long name', `/v1/tools/${'x'.repeat(3000)}`, '{}', 400, 'invalid_request', '1 to 256'],
    ['a line break in a name', '/v1/tools/a%0Ab', '{}', 400, 'invalid_request', 'printable'],
    ['a broken escape', '/v1/tools/100%', '{}', 400, 'invalid_request', 'URL'],
    ['an unknown route', '/v2/tools', '{}', 404, 'not_found', 'route'],
  ])('refuses %s', async (_, path, body, ...expected) => {
    expect(await send(path, body)).toMatchObject(refusal(...expected));
  });
});

describe('request ids and the access log', () => {
  const linesOf = (requestId) =>
    gateway.logs
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.includes(`"requestId":"${requestId}"`))
      .map((line) => JSON.parse(line));

  /** Lines are written in order, so once a later request has its line, this one has all of its own. */
  async function logged(requestId) {
    await eventually(() => expect(linesOf(requestId)).not.toEqual([]));
    const later = (await get('/v1/tools')).headers['x-request-id'];
    await eventually(() => expect(linesOf(later)).not.toEqual([]));
    return linesOf(requestId);
  }

  it("carries the caller's id into the answer, the receipt and one line", async () => {
    const { body, headers } = await gateway.call(key, 'shop.getOrder', ORDER, { 'x-request-id': 'job-7.a' });
    const receiptId = body.receipt.id;
    expect(headers.get('x-request-id')).toBe('job-7.a');
    const { requestId, traceId } = (await get(`/v1/receipts/${receiptId}`)).body;
    expect(await logged(requestId)).toMatchObject([
      { requestId: 'job-7.a', service: 'edge', route: '/v1/tools/*', status: 200, agent: 'support' },
    ]);
    expect(linesOf(requestId)).toMatchObject([{ keyId, traceId, receiptId, outcome: 'succeeded' }]);
  });

  it.each(['two words', 'x'.repeat(65), '"}'])('replaces the id %s', async (offered) => {
    const { headers } = await get('/v1/tools', { 'x-request-id': offered });
    expect(headers['x-request-id']).toMatch(/^req_[0-9a-f]{32}$/);
  });

  it.each([
    [401, 'unauthorized', () => send('/mcp', PING, { authorization: undefined })],
    [403, 'forbidden', () => send('/mcp', PING, { origin: 'null' })],
    [413, 'too_large', () => send('/mcp', '', { 'content-length': 2 ** 30 })],
    [404, 'not_found', () => get('/nowhere')],
    [400, 'invalid_request', () => get('/v1/receipts/%zz')],
    [400, 'invalid_request', () => get(`/v1/receipts/${'x'.repeat(3000)}`)],
    [200, 'invalid_request', () => send('/mcp', DOORS[1][2]('{}'), { 'idempotency-key': '' })],
    [200, 'invalid_arguments', () => send('/mcp', DOORS[1][2]('{}'))],
  ])('has one line for a %d with %s', async (status, errorCode, request) => {
    expect(await logged((await request()).headers['x-request-id'])).toMatchObject([{ status, errorCode }]);
  });

  it('has a line for a caller that hangs up, whose call still ends in a receipt', async () => {
    const held = new Promise((resolve) => (vendor.respond = (_, response) => resolve(response)));
    const body = '{"arguments":{"body":{"amount":1}}}';
    const head = `POST ${REFUND} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${key}\r\n`;
    const request = `${head}X-Request-Id: gone\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
    const { socket } = stall(gateway.url, request);
    const response = await held;
    socket.destroy();
    expect(await logged('gone')).toMatchObject([{ status: 499 }]);
    response.end('{}');
    const ending = expect.objectContaining({ requestId: 'gone', outcome: 'succeeded' });
    await eventually(async () => expect(await gateway.entries()).toContainEqual(ending));
  });

  it('keeps out a key that is put in the wrong place', async () => {
    for (const path of [`/mcp?key=${key}`, `/${key}`, `/v1/receipts/${key}`, `/%zz${key}`]) {
      const { text, headers } = await get(path, { 'x-request-id': key });
      await logged(headers['x-request-id']);
      expect(text).not.toContain(key);
    }
    expect(gateway.logs).not.toContain(key.slice(8));
  });
});

describe('probes', () => {
  const probe = (path) => get(path, { authorization: undefined, host: 'pod.cluster.example' });

  it('need no key and no listed Host', async () => {
    expect(await probe('/healthz')).toMatchObject({ status: 200, body: { status: 'ok' } });
    expect(await probe('/readyz')).toMatchObject({
      status: 200,
      body: { status: 'ready', checks: { redis: true, snapshots: true } },
    });
  });

  it('count requests by route, with no label that a caller chooses', async () => {
    const count = async () => {
      const line = /^counterfoil_request_seconds_count\{route="\/v1\/receipts\/:id",status="404"\} (\d+)$/m;
      return Number(line.exec((await probe('/metrics')).text)?.[1] ?? 0);
    };
    const before = await count();
    await get('/v1/receipts/chosen-by-caller');
    await get('/chosen-by-caller');
    await eventually(async () => expect(await count()).toBe(before + 1));
    expect((await probe('/metrics')).text).not.toContain('chosen-by-caller');
  });
});

it('hangs up on a request whose headers never end, and on a refused body that never comes', async () => {
  expect(await hoarder.answer).toMatch(/^HTTP\/1.1 413 /);
  expect(await idler.answer).toMatch(/^HTTP\/1.1 408 /);
});
