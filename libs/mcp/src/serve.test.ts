import fc from 'fast-check';
import { errorBody, NotReady, Refusal } from '#libs/contracts';
import { ExactNumber } from '#libs/json';
import { serveMcp } from './serve.js';

const MODERN = '2026-07-28';
const VERSION = 'io.modelcontextprotocol/protocolVersion';
const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
const KEY = 'counterfoil/idempotency-key';
const receipt = { id: 'rcpt_1', outcome: 'succeeded', verification: 'unverified', trust: 'gateway_observed' };

const toolOf = (name, description = '') => ({
  id: `shop.${name}`,
  listedName: `shop__${name}`,
  description,
  inputSchema: { type: 'object' },
  readOnly: true,
  destructive: false,
});

let tools, reply, calls;
beforeEach(() => {
  tools = new Set([toolOf('get', 'Reads.')]);
  reply = { receipt };
  calls = [];
});

const backend = {
  version: '1.2.3',
  peekTool: async () => undefined,
  openSession: async () => undefined,
  watchRequest: () => ({ signal: new AbortController().signal, stop() {} }),
  hangUp: () => new AbortController().signal,
  listTools: async () => (tools instanceof Refusal ? Promise.reject(tools) : { tools }),
  callTool: async (call) => (calls.push(call), reply instanceof Error ? Promise.reject(reply) : reply),
};

async function post(message, headers = {}) {
  const body = typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', id: 1, ...message });
  const response = await serveMcp(
    { method: 'POST', headers: { 'content-type': 'application/json', ...headers }, body },
    backend,
  );
  return { status: response.status, text: response.body, ...JSON.parse(response.body ?? '{}') };
}

function postModern(method, { params, meta, headers } = {}) {
  return post(
    { method, params: { ...params, _meta: { [VERSION]: MODERN, [CAPABILITIES]: {}, ...meta } } },
    { 'mcp-protocol-version': MODERN, 'mcp-method': method, 'mcp-name': params?.name, ...headers },
  );
}

const call = (params, headers) =>
  post({ method: 'tools/call', params: { name: 'shop__get', ...params } }, headers);
const list = (cursor) => post({ method: 'tools/list', params: { cursor } });

describe('any request', () => {
  it.each([
    [undefined, 200],
    ['*/*', 200],
    ['text/event-stream, Application/JSON;q=0.5', 200],
    ['application/*', 200],
    ['text/event-stream', 406],
    ['application/jsonl', 406],
    ['*/*, application/json; q=0', 406],
  ])('with Accept %s gets %i', async (accept, status) => {
    expect(await post({ method: 'ping' }, { accept })).toMatchObject({ status });
  });

  it.each([
    ['Application/JSON; charset=utf-8', 200],
    [undefined, 415],
    ['text/plain; x=application/json', 415],
    ['application/json-seq', 415],
  ])('with Content-Type %s gets %i', async (type, status) => {
    expect(await post({ method: 'ping' }, { 'content-type': type })).toMatchObject({ status });
  });

  it.each([
    ['', -32700, /JSON/],
    ['{"id":1,"id":2}', -32700, /Duplicate/],
    ['['.repeat(100_000), -32700, /64 levels/],
    ['[{"jsonrpc":"2.0","id":1,"method":"ping"}]', -32600, /Batches/],
    ['7', -32600, /object/],
    [{ method: 'ping', id: null }, -32600, /"id"/],
    [{ method: 'ping', id: 1.5 }, -32600, /"id"/],
    [{ method: 'tools/call', id: undefined, params: { name: 'shop__get' } }, -32600, /needs an "id"/],
    [{ method: 'ping', jsonrpc: '1.0' }, -32600, /"jsonrpc"/],
    [{}, -32600, /"method"/],
    [{ method: 'ping', params: [] }, -32600, /"params"/],
    [{ method: 'ping', params: { _meta: 1 } }, -32600, /_meta/],
  ])('is refused when malformed (%#)', async (message, code, cause) => {
    expect(await post(message)).toMatchObject({
      status: 400,
      error: { code, message: expect.stringMatching(cause) },
    });
    expect(calls).toEqual([]);
  });

  it.each(['0', '""', '"7"', '9007199254740993'])('gets the id %s back as it was written', async (id) => {
    const { text } = await post(`{"jsonrpc":"2.0","id":${id},"method":"ping"}`);
    expect(text).toBe(`{"jsonrpc":"2.0","id":${id},"result":{}}`);
  });

  it('gets a result or an error, whatever its members hold', async () => {
    const any = (...likely) =>
      fc.oneof(fc.constantFrom(...likely), fc.constantFrom(...likely), fc.jsonValue());
    const optional = (members) => fc.record(members, { requiredKeys: [] });
    const _meta = optional({ [VERSION]: any(MODERN), [CAPABILITIES]: any({}), [KEY]: any('k') });
    const message = fc.record({
      id: any(1),
      method: any('initialize', 'tools/list', 'tools/call', 'server/discover', 'constructor'),
      params: optional({ name: any('a'), arguments: any({}), cursor: any(''), _meta }),
    });
    await fc.assert(
      fc.asyncProperty(message, async (each) => {
        const { result, error } = await post(each);
        expect([result, error].filter(Boolean)).toHaveLength(1);
      }),
      { seed: 6, numRuns: 500 },
    );
  });
});

describe('the legacy era', () => {
  it.each([
    ['2025-03-26', '2025-03-26'],
    ['2025-11-25', '2025-11-25'],
    [MODERN, '2025-11-25'],
    ['1999-01-01', '2025-11-25'],
  ])('answers an offer of %s with %s', async (offered, protocolVersion) => {
    expect((await post({ method: 'initialize', params: { protocolVersion: offered } })).result).toEqual({
      protocolVersion,
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: 'counterfoil', version: '1.2.3' },
    });
  });

  it.each([{ id: undefined, method: 'notifications/initialized' }, { result: {} }])(
    'accepts %j',
    async (message) => {
      expect(await post(message)).toEqual({ status: 202 });
    },
  );

  it.each(['2020-01-01', 'latest'])('refuses the version header %s', async (version) => {
    const answered = await post({ method: 'ping' }, { 'mcp-protocol-version': version });
    expect(answered).toMatchObject({
      status: 400,
      error: { message: expect.stringContaining('2025-11-25') },
    });
  });

  it.each(['resources/list', 'server/discover'])('has no %s', async (method) => {
    expect(await post({ method })).toMatchObject({ status: 200, id: 1, error: { code: -32601 } });
  });
});

describe('the modern era', () => {
  const _meta = { 'io.modelcontextprotocol/serverInfo': { name: 'counterfoil', version: '1.2.3' } };
  const cached = { resultType: 'complete', ttlMs: 30_000, cacheScope: 'private', _meta };
  const params = { name: 'shop.żółw' };

  it('marks its results', async () => {
    const discovered = {
      supportedVersions: [MODERN],
      capabilities: { tools: { listChanged: true } },
      ...cached,
    };
    expect((await postModern('server/discover')).result).toEqual(discovered);
    expect((await postModern('tools/list')).result).toMatchObject(cached);
    const headers = { 'mcp-name': `=?base64?${Buffer.from(params.name).toString('base64')}?=` };
    expect((await postModern('tools/call', { params, headers })).result).toMatchObject({
      resultType: 'complete',
      _meta: { ..._meta, 'counterfoil/receipt': receipt },
    });
  });

  it.each([
    [{ meta: { [VERSION]: undefined } }, -32602],
    [{ meta: { [CAPABILITIES]: undefined } }, -32602],
    [{ headers: { 'mcp-protocol-version': undefined } }, -32020],
    [{ headers: { 'mcp-protocol-version': '2025-11-25' } }, -32020],
    [{ headers: { 'mcp-method': undefined } }, -32020],
    [{ headers: { 'mcp-method': 'tools/list' } }, -32020],
    [{ headers: { 'mcp-name': undefined } }, -32020],
    [{ headers: { 'mcp-name': 'other' } }, -32020],
    [{ params: { name: 'a' }, headers: { 'mcp-name': '=?base64?Y!Q?=' } }, -32020],
  ])('refuses a call with %j', async (change, code) => {
    expect(await postModern('tools/call', { params, ...change })).toMatchObject({
      status: 400,
      id: 1,
      error: { code },
    });
    expect(calls).toEqual([]);
  });

  it('names its versions to a client with another', async () => {
    const requested = '2027-01-01';
    const change = { meta: { [VERSION]: requested }, headers: { 'mcp-protocol-version': requested } };
    expect(await postModern('server/discover', change)).toMatchObject({
      status: 400,
      error: { code: -32022, data: { supported: [MODERN], requested } },
    });
  });

  it.each(['ping', 'initialize'])('has no %s', async (method) => {
    expect(await postModern(method)).toMatchObject({ status: 404, error: { code: -32601 } });
  });

  it('accepts a bare notification', async () => {
    const notification = { id: undefined, method: 'notifications/cancelled' };
    expect(await post(notification, { 'mcp-protocol-version': MODERN })).toEqual({ status: 202 });
  });
});

describe('tools/list', () => {
  const namesIn = ({ tools }) => tools.map(({ name }) => name.slice('shop__'.length));
  const large = (names) => new Set([...names].map((name) => toolOf(name, 'é'.repeat(800_000))));

  it('shows the listed name, the identity and the hints', async () => {
    expect((await list()).result).toEqual({
      tools: [
        {
          name: 'shop__get',
          description: 'Reads.',
          inputSchema: { type: 'object' },
          annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true },
          _meta: { 'counterfoil/id': 'shop.get' },
        },
      ],
    });
  });

  it.each([0, 2000])('gives %i tools in one page', async (length) => {
    tools = new Set(Array.from({ length }, (_, n) => toolOf(n)));
    const { result } = await list();
    expect([result.tools.length, result.nextCursor]).toEqual([length, undefined]);
  });

  it('bounds a page by bytes, and gives a tool larger than that a page of its own', async () => {
    tools = large('cba').add(toolOf('d', 'x'.repeat(5 * 2 ** 20)));
    const pages = [(await list()).result];
    while (pages.at(-1).nextCursor) pages.push((await list(pages.at(-1).nextCursor)).result);
    expect(pages.map(namesIn)).toEqual([['a', 'b'], ['c'], ['d']]);
  });

  it('neither repeats nor skips a tool when the list changes between pages', async () => {
    tools = large('bcde');
    const first = (await list()).result;
    tools = large('abde');
    expect([first, (await list(first.nextCursor)).result].flatMap(namesIn)).toEqual([...'bcde']);
  });

  it('serialises a tool once', async () => {
    let reads = 0;
    tools = new Set([Object.defineProperty(toolOf('get'), 'description', { get: () => `read ${++reads}` })]);
    await list();
    expect((await list()).result.tools[0].description).toBe('read 1');
  });

  it.each(['', 'nonsense', 7])('refuses the cursor %j', async (cursor) => {
    expect(await list(cursor)).toMatchObject({ status: 200, error: { code: -32602 } });
  });

  it('is an HTTP error when the gateway is not ready', async () => {
    tools = new NotReady('Redis is away');
    expect(await list()).toMatchObject({ status: 503, error: { code: 'not_ready' } });
  });
});

describe('tools/call', () => {
  const text = (value) => ({ type: 'text', text: value });

  it('keeps the digits of numbers, both ways', async () => {
    const json = '{"n":4611686018427387905}';
    reply.result = { encoding: 'json', body: json };
    const answered = await post(
      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":${json}}}`,
    );
    expect(calls).toEqual([{ tool: 'a', args: { n: new ExactNumber('4611686018427387905') } }]);
    expect(answered.text).toContain(`"structuredContent":${json}`);
    expect(answered.result.content).toEqual([text(json)]);
  });

  it.each([
    [{ encoding: 'json', body: '[1]' }, text('[1]')],
    [{ encoding: 'text', body: '{not json' }, text('{not json')],
    [undefined, text('The call succeeded. The vendor sent no body.')],
    [
      { encoding: 'base64', mediaType: 'image/png', body: 'AA==' },
      { type: 'image', mimeType: 'image/png', data: 'AA==' },
    ],
    [
      { encoding: 'base64', mediaType: 'image/tiff', body: 'AA==' },
      {
        type: 'resource',
        resource: { uri: 'counterfoil:result/rcpt_1', mimeType: 'image/tiff', blob: 'AA==' },
      },
    ],
  ])('presents %j', async (result, content) => {
    reply.result = result;
    expect((await call()).result).toEqual({
      content: [content],
      isError: false,
      _meta: { 'counterfoil/receipt': receipt },
    });
  });

  it.each([
    ['failed', {}, 'No. The same call is likely to fail again, so change it or tell the user.'],
    ['failed', { retryable: true, retryAfterMs: 1500 }, 'No. Call again in 2 s.'],
    ['unknown', {}, 'No.'],
  ])("gives the next step and the vendor's body when %s with %j", async (outcome, more, account) => {
    const error = errorBody('vendor_error', 'No.', more);
    reply = { receipt: { ...receipt, outcome }, error, result: { encoding: 'json', body: '{"why":1}' } };
    expect((await call()).result).toEqual({
      content: [text(account), text('{"why":1}')],
      isError: true,
      _meta: { 'counterfoil/receipt': reply.receipt, 'counterfoil/error': error },
    });
  });

  it('shows the model a refusal that has no receipt', async () => {
    reply = new Refusal('overloaded', 'Try again.');
    const _meta = { 'counterfoil/error': reply.body };
    expect((await call()).result).toEqual({ content: [text('Try again.')], isError: true, _meta });
  });

  it.each([
    ['unauthorized', 401],
    ['not_ready', 503],
  ])('keeps %s an HTTP %i, with or without a receipt', async (code, status) => {
    reply = new Refusal(code, 'No.');
    expect(await call()).toMatchObject({ status, error: { code } });
    reply = { receipt, error: reply.body };
    expect(await call()).toMatchObject({ status, error: { code }, receipt });
  });

  it('does not pass off a crash as a refusal', async () => {
    reply = new Error('a bug');
    await expect(call()).rejects.toThrow('a bug');
  });

  it('takes the idempotency key from _meta or the header, and the trace from _meta', async () => {
    await call({ _meta: { [KEY]: 'a', traceparent: 't' } });
    await call({}, { 'idempotency-key': 'b' });
    await call({ _meta: { [KEY]: 'c' } }, { 'idempotency-key': 'c' });
    await call({ arguments: null });
    expect(calls.map(({ idempotencyKey }) => idempotencyKey)).toEqual(['a', 'b', 'c', undefined]);
    expect(calls[0].traceparent).toBe('t');
  });

  it.each([
    [{ name: 7 }, {}],
    [{ arguments: '{}' }, {}],
    [{ _meta: { [KEY]: 7 } }, {}],
    [{ _meta: { [KEY]: 'a' } }, { 'idempotency-key': 'b' }],
  ])('refuses %j with %j', async (params, headers) => {
    expect(await call(params, headers)).toMatchObject({ status: 200, error: { code: -32602 } });
    expect(calls).toEqual([]);
  });
});
