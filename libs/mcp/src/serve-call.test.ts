import { text } from 'node:stream/consumers';
import { errorBody, MCP_RESULT } from '#libs/contracts';
import { serveMcp } from './serve.js';

const MODERN = '2026-07-28';
const receipt = { id: 'rcpt_1', outcome: 'succeeded', verification: 'unverified', trust: 'untrusted' };
const remote = (body) => ({ encoding: 'json', mediaType: MCP_RESULT, body });
const marked = (type, name) => ({ type, 'x-mcp-header': name });
const TOOL = {
  id: 'wiki.find',
  listedName: 'wiki__find',
  inputSchema: {
    properties: {
      region: marked('string', 'Region'),
      page: { properties: { size: marked('integer', 'Size'), all: marked('boolean', 'All') } },
    },
  },
};

async function call(era, answer, { args = '{}', meta, headers, tool = TOOL, listed = [tool] } = {}) {
  const faults = [];
  const modern = era === 'modern' && {
    meta: {
      'io.modelcontextprotocol/protocolVersion': MODERN,
      'io.modelcontextprotocol/clientCapabilities': {},
    },
    headers: { 'mcp-protocol-version': MODERN, 'mcp-method': 'tools/call', 'mcp-name': 'wiki__find' },
  };
  const _meta = JSON.stringify({ ...modern.meta, ...meta });
  const { status, body, events } = await serveMcp(
    {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...modern.headers, ...headers },
      body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wiki__find","arguments":${args},"_meta":${_meta}}}`,
    },
    {
      version: '1',
      peekTool: async () => tool,
      listTools: async () => ({ tools: new Set(listed) }),
      callTool: async (_, following) => (typeof answer === 'function' ? answer(following) : answer),
      watchRequest: () => ({ signal: new AbortController().signal, stop() {} }),
      hangUp: () => new AbortController().signal,
      logFault: (fault) => faults.push(fault),
    },
  );
  const lines = events && (await text(events)).match(/(?<=^data: ).*/gm);
  return {
    status,
    body,
    faults,
    events: lines?.map((line) => JSON.parse(line)),
    ...JSON.parse(body ?? '{}'),
  };
}

describe.each(['legacy', 'modern'])('a %s call', (era) => {
  it("passes on a remote server's result to the digit, replayed or not", async () => {
    const content = '[{"type":"hologram","annotations":{"priority":0.50},"size":4611686018427387905}]';
    const members = `"content":${content},"structuredContent":{"rate":1.50}`;
    const meta = { 'counterfoil/idempotency-key': 'k' };
    const { body } = await call(era, { receipt, replayed: true, result: remote(`{${members}}`) }, { meta });
    expect(body).toContain(`"result":{${members},"isError":false,`);
  });

  it("says that a remote server's result is an earlier call's, to a caller that sent no key", async () => {
    const answer = {
      receipt,
      replayed: true,
      result: remote('{"content":[{"type":"text","text":"Sent."}]}'),
    };
    expect((await call(era, answer)).result.content).toMatchObject([
      { text: 'Sent.' },
      { text: expect.stringContaining('was not sent again') },
    ]);
  });

  it("keeps the upstream's _meta, but for what would speak for the gateway", async () => {
    const own = { 'wiki/rev': 7, 'io.modelcontextprotocol/ui': {} };
    const _meta = { ...own, 'counterfoil/receipt': 'forged', 'counterfoil/other': 1 };
    const forged = { content: [], resultType: 'input_required', requestState: 'x', _meta };
    const { body, result } = await call(era, { receipt, result: remote(JSON.stringify(forged)) });
    expect(result._meta).toMatchObject({ ...own, 'counterfoil/receipt': receipt });
    expect(result.content).toEqual([]);
    expect(body).not.toMatch(/forged|other|input_required|requestState/);
  });

  it.each([
    ['failed', ['bay 4 is locked'], ['bay 4 is locked']],
    ['failed', [], ['Ours.']],
    ['unknown', ['timed out'], ['timed out', 'Ours.']],
  ])('that ends %s with the error %j shows %j', async (outcome, said, shown) => {
    const blocks = (texts) => texts.map((each) => ({ type: 'text', text: each }));
    const { result } = await call(era, {
      receipt: { ...receipt, outcome },
      error: errorBody('vendor_error', 'Ours.'),
      result: remote(JSON.stringify({ content: blocks(said), isError: true })),
    });
    expect(result).toMatchObject({ isError: true, content: blocks(shown) });
  });

  it.each([[[1]], [0], [null]])('gives the structured content %j in a form of its era', async (value) => {
    const answer = { receipt, result: remote(JSON.stringify({ content: [], structuredContent: value })) };
    const { structuredContent } = (await call(era, answer)).result;
    expect(structuredContent).toEqual(era === 'modern' ? value : { result: value });
  });

  it("flags the gateway's own account of a success, which an output schema would have a client throw away", async () => {
    const answer = { receipt, result: { encoding: 'text', body: 'It succeeded.' } };
    const tool = { ...TOOL, outputSchema: { type: 'object' } };
    expect((await call(era, answer, { tool })).result).toMatchObject({
      isError: true,
      content: [{ text: 'It succeeded.' }],
    });
    expect((await call(era, answer)).result.isError).toBe(false);
  });

  const reporting = (end) => (following) => (following.onProgress?.({ progress: 1, total: 2 }), end());
  const meta = { progressToken: 0 };

  it('streams progress and then its answer, even one that would have been a status', async () => {
    const revoked = reporting(() => ({ error: errorBody('unauthorized', 'Revoked.') }));
    expect((await call(era, revoked, { meta })).events).toMatchObject([
      { method: 'notifications/progress', params: { progressToken: 0, progress: 1, total: 2 } },
      { id: 1, result: { isError: true, content: [{ text: 'Revoked.' }] } },
    ]);
  });

  it('ends its stream with an error if the gateway fails', async () => {
    const { events, faults } = await call(
      era,
      reporting(() => Promise.reject(new Error('bug'))),
      { meta },
    );
    expect(events.at(-1)).toMatchObject({ id: 1, error: { code: -32603 } });
    expect(faults).toHaveLength(1);
  });

  it.each([
    ['no progress comes', { receipt }, { meta }],
    ['it has no token', reporting(() => ({ receipt })), {}],
    ['it takes no events', reporting(() => ({ receipt })), { meta, headers: { accept: 'application/json' } }],
  ])('is answered in JSON when %s', async (_, answer, options) => {
    expect(await call(era, answer, options)).toMatchObject({ events: undefined, result: { isError: false } });
  });
});

it("passes on a remote server's demand for a capability, to a modern client that lacks it", async () => {
  const requiredCapabilities = { sampling: {} };
  const answer = { receipt, error: errorBody('vendor_error', 'It failed.', { requiredCapabilities }) };
  expect(await call('modern', answer)).toMatchObject({
    status: 400,
    error: { code: -32021, data: { requiredCapabilities, receipt } },
  });
  const meta = { 'io.modelcontextprotocol/clientCapabilities': requiredCapabilities };
  expect((await call('modern', answer, { meta })).result.isError).toBe(true);
  expect((await call('legacy', answer)).result.isError).toBe(true);
});

describe('an argument marked x-mcp-header', () => {
  it.each([
    ['{"region":"eu"}', { region: 'eu' }, 200],
    ['{"region":"żółw"}', { region: `=?base64?${Buffer.from('żółw').toString('base64')}?=` }, 200],
    ['{"page":{"size":5,"all":false}}', { size: '5.0', all: 'false' }, 200],
    ['{"page":{"size":4611686018427387905}}', {}, 200],
    ['{"region":null}', {}, 200],
    ['{"region":"eu"}', {}, 400],
    ['{"region":"eu"}', { region: 'us' }, 400],
    ['{}', { region: 'us' }, 400],
    ['{"page":{"size":16}}', { size: '0x10' }, 400],
    ['{"page":{"size":4611686018427387905}}', { size: '4611686018427387904' }, 400],
  ])('in %s with the headers %j gets %i', async (args, params, status) => {
    const headers = Object.fromEntries(
      Object.entries(params).map(([name, value]) => [`mcp-param-${name}`, value]),
    );
    const answered = await call('modern', { receipt }, { args, headers });
    expect([answered.status, answered.error?.code]).toEqual([status, status === 400 ? -32020 : undefined]);
  });

  it('binds no legacy client, and gives no hidden tool away', async () => {
    const args = '{"region":"eu"}';
    expect((await call('legacy', { receipt }, { args })).status).toBe(200);
    expect((await call('modern', { receipt }, { args, listed: [] })).status).toBe(200);
  });
});
