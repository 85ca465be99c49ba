import { Egress, fixedCredential } from '#libs/egress';
import { parseJson, stringifyJson } from '#libs/json';
import { eventually, freePort, startRemote } from '#libs/testkit';
import { listTools, McpClients, paramHeadersOf } from './index.js';

const SECRET = 'CANARY-wiki-token-7';
const BOUNDS = { timeoutMs: 20_000, toolsMax: 100, bytesMax: 2 ** 20 };
const egress = new Egress();
const started = [];
afterAll(() => Promise.all([egress.close(), ...started.map((remote) => remote.stop())]));

const credentialOf = (secret) => fixedCredential({ scheme: 'bearer', secret: 'T' }, { reveal: () => secret });
const never = () => new Promise(() => undefined);

async function setUp(options, run?) {
  const remote = await startRemote({ tools: [{ name: 'peek', run }], ...options });
  started.push(remote);
  const connection = {
    name: 'wiki',
    baseUrl: remote.url,
    headers: {},
    allowPrivate: true,
    timeoutMs: 20_000,
  };
  const link = { egress, connection, credential: credentialOf(SECRET), signal: new AbortController().signal };
  const clients = new McpClients();
  const call = (args = {}, asking = {}, changed = {}) =>
    clients.ask(
      { ...link, ...changed },
      { method: 'tools/call', params: { name: 'peek', arguments: args } },
      { workspace: 'acme', agent: 'support', timeoutMs: 20_000, ...asking },
    );
  const sent = (method) => remote.seen.filter(({ body }) => body.includes(`"method":"${method}"`));
  return { remote, link, call, sent };
}

describe.each([
  { era: 'legacy', streams: false },
  { era: 'legacy', streams: true },
  { era: 'modern', streams: false },
  { era: 'modern', streams: true },
])('a $era server, streams: $streams', (options) => {
  it('gets and gives every digit', async () => {
    const { call } = await setUp(options, ({ request }) => {
      return `{"content":[],"structuredContent":${/"arguments":(\{.*?\})/.exec(request.body)[1]}}`;
    });
    const args = '{"ledger":4611686018427387905,"rate":1.50}';
    expect(stringifyJson((await call(parseJson(args))).value.structuredContent)).toBe(args);
  });

  it('is greeted once for calls that come together, and again for another credential or workspace', async () => {
    const { call, sent } = await setUp(options);
    const replies = await Promise.all([1, 2, 3, 4].map((n) => call({ n })));
    expect(replies.map(({ value }) => value.structuredContent.n)).toEqual([1, 2, 3, 4]);
    expect(sent('server/discover')).toHaveLength(1);
    await call({}, {}, { credential: credentialOf('another-token-1234') });
    await call({}, { workspace: 'other' });
    expect(sent('server/discover')).toHaveLength(3);
    expect(sent('initialize')).toHaveLength(options.era === 'legacy' ? 3 : 0);
  });

  it('has its echo of the secret scrubbed from results, errors and progress', async () => {
    const { call } = await setUp(options, ({ request, args, progress }) => {
      const said = request.headers.authorization;
      progress(1, 2, said);
      if (args.fail) throw new Error(said);
      return { content: [{ type: 'text', text: JSON.stringify({ said }) }] };
    });
    const heard = [];
    const replies = [await call({}, { onProgress: (each) => heard.push(each) }), await call({ fail: true })];
    expect(heard).toEqual([{ progress: 1, total: 2, message: 'Bearer [redacted]' }]);
    expect(replies[0].value.content[0].text).toBe('{"said":"Bearer [redacted]"}');
    expect(replies[1].error.message).toBe('Bearer [redacted]');
  });

  it('hears of a cancellation in the way of its era', async () => {
    const { call, remote, sent } = await setUp(options, never);
    const cancelling = new AbortController();
    const calling = call({}, { cancelled: cancelling.signal });
    await eventually(() => expect(remote.calls).toHaveLength(1));
    cancelling.abort();
    expect((await calling).kind).toBe('unknown');
    await eventually(() => expect(remote.calls[0].cancelled.aborted).toBe(true));
    expect(sent('notifications/cancelled')).toHaveLength(options.era === 'legacy' ? 1 : 0);
  });

  it('has every page of its list read, and its session closed', async () => {
    const tools = ['a', 'b', 'c', 'd', 'e'].map((name) => ({ name }));
    const { link, remote } = await setUp({ ...options, tools, pageSize: 2 });
    expect(await listTools(link, BOUNDS)).toMatchObject(tools);
    expect(remote.sessions.size).toBe(0);
    expect(await listTools(link, { ...BOUNDS, toolsMax: 4 })).toBe('the server lists more than 4 tools');
  });
});

describe('sessions', () => {
  it('begins anew when the server has forgotten, and runs the tool once', async () => {
    const { call, remote, sent } = await setUp({});
    await call();
    remote.sessions.clear();
    const replies = await Promise.all([call({ n: 2 }), call({ n: 3 })]);
    expect(replies.map(({ value }) => value.structuredContent)).toEqual([{ n: 2 }, { n: 3 }]);
    expect(remote.calls).toHaveLength(3);
    expect(sent('initialize').map(({ headers }) => headers['mcp-session-id'])).toEqual([
      undefined,
      undefined,
    ]);
  });

  it('follows a server from one era to the other', async () => {
    const { call, remote } = await setUp({});
    for (const era of ['legacy', 'modern', 'legacy']) {
      remote.options.era = era;
      expect((await call({ era })).value.structuredContent).toEqual({ era });
    }
    expect(remote.calls).toHaveLength(3);
  });

  it('gives up on a server that forgets every session', async () => {
    const { call, remote, sent } = await setUp({});
    remote.intercept = ({ method }, response) => method === 'tools/call' && !!response.writeHead(404).end();
    expect((await call()).status).toBe(404);
    expect(sent('tools/call')).toHaveLength(2);
  });

  it.each([
    ['legacy', 400],
    ['modern', 400],
    ['modern', 404],
  ])('does not run a tool again for which a %s server answers %i', async (era, status) => {
    const { call, remote, sent } = await setUp({ era }, ({ request, response }) => {
      const error = { code: -32000, message: 'The booking session has expired.' };
      response.writeHead(status, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ id: JSON.parse(request.body).id, error }));
    });
    expect([(await call()).status, (await call()).status]).toEqual([status, status]);
    expect(remote.calls).toHaveLength(2);
    expect(sent('server/discover')).toHaveLength(1);
  });

  it('begins anew when the server says 400 to a session that it has forgotten', async () => {
    const { call, remote } = await setUp({});
    await call();
    remote.intercept = (_, response, { headers }) =>
      headers['mcp-session-id'] === 'session-1' && !!response.writeHead(400).end('Bad Request');
    expect((await call({ n: 2 })).value.structuredContent).toEqual({ n: 2 });
    expect(remote.calls).toHaveLength(2);
  });

  it('asks whether it may go on after a handshake, and only then', async () => {
    const { call, remote } = await setUp({});
    const withdrawn = { mayGoOn: async () => false };
    expect((await call({}, withdrawn)).kind).toBe('not_sent');
    expect((await call({}, withdrawn)).value).toBeDefined();
    remote.sessions.clear();
    expect((await call({}, withdrawn)).kind).toBe('not_sent');
    expect(remote.calls).toHaveLength(1);
  });

  it('keeps the path that a handshake was redirected to', async () => {
    const { call, remote, sent } = await setUp({});
    remote.intercept = (_, response, { url }) =>
      url === '/mcp' && !!response.writeHead(307, { location: '/mcp/' }).end();
    expect((await call({ n: 1 })).value.structuredContent).toEqual({ n: 1 });
    expect(sent('tools/call').map(({ url }) => url)).toEqual(['/mcp/']);
  });
});

describe('a call that never left', () => {
  it.each([
    ['is dropped', (response) => response.destroy(), 'vendor_unreachable'],
    ['gets a 500', (response) => response.writeHead(500).end(), 'vendor_unreachable'],
    ['gets a 401', (response) => response.writeHead(401).end(), 'secret_unavailable'],
  ])('is not_sent where the handshake %s, and the next one tries afresh', async (_, fail, code) => {
    const { call, remote } = await setUp({});
    remote.intercept = (_message, response) => !!fail(response);
    expect(await call()).toMatchObject({ kind: 'not_sent', code });
    remote.intercept = undefined;
    expect((await call()).value).toBeDefined();
    expect(remote.calls).toHaveLength(1);
  });

  it('is not_sent where the handshake hangs, the port is closed or the address is guarded', async () => {
    const { call, remote, link } = await setUp({});
    const at = (changed) => call({}, {}, { connection: { ...link.connection, ...changed } });
    expect(await at({ allowPrivate: false })).toMatchObject({ kind: 'not_sent', code: 'address_refused' });
    expect(remote.seen).toEqual([]);
    expect((await at({ baseUrl: `http://127.0.0.1:${await freePort()}/mcp` })).kind).toBe('not_sent');
    remote.intercept = () => true;
    expect((await call({}, { timeoutMs: 50 })).kind).toBe('not_sent');
  });

  it('is not_sent where it was cancelled first', async () => {
    const { call, remote } = await setUp({});
    expect((await call({}, { cancelled: AbortSignal.abort() })).kind).toBe('not_sent');
    expect(remote.calls).toEqual([]);
  });
});

describe('a stream', () => {
  it('is not sent for again when its answer is lost', async () => {
    const { call, remote } = await setUp({}, ({ response }) => response.destroy() && never());
    expect((await call()).kind).toBe('unknown');
    expect(remote.calls).toHaveLength(1);
  });

  it('has frames passed over that are not the reply, and ends the wait though it stays open', async () => {
    const { call } = await setUp({}, ({ send, request, response }) => {
      send('{"not json');
      send({ id: 0, result: { content: ['of another request'] } });
      const frame = `data: {"id":${JSON.parse(request.body).id},\r\ndata: "result":{"text":"żółw 🐢"}}\r\n\r\n`;
      for (const byte of Buffer.from(frame)) response.write(Buffer.of(byte));
      return never();
    });
    expect((await call()).value).toEqual({ text: 'żółw 🐢' });
  });

  it('has a ping answered, and any other request refused', async () => {
    const { call, remote } = await setUp({}, async ({ send }) => {
      send({ id: 'p', method: 'ping' });
      send({ id: 's', method: 'sampling/createMessage', params: {} });
      await eventually(() => expect(answers()).toHaveLength(2));
      return { content: [] };
    });
    const answers = () => remote.seen.map(({ body }) => JSON.parse(body)).filter(({ method }) => !method);
    await call();
    expect(answers().sort((a, b) => a.id.localeCompare(b.id))).toMatchObject([
      { id: 'p', result: {} },
      { id: 's', error: { code: -32601 } },
    ]);
  });

  it('is taken up again from its last event', async () => {
    const { call, remote, sent } = await setUp({}, ({ response }) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end('id: e1\nretry: 5\ndata: \n\n');
    });
    remote.intercept = (_, response, { headers }) => {
      if (headers['last-event-id'] !== 'e1') return false;
      const { id } = JSON.parse(sent('tools/call')[0].body);
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      return !!response.end(`data: {"id":${id},"result":{"content":[]}}\n\n`);
    };
    expect((await call()).value).toEqual({ content: [] });
    expect(remote.calls).toHaveLength(1);
  });

  it('is cancelled when the gateway stops waiting', async () => {
    const { call, remote } = await setUp({}, ({ args }) => (args.hang ? never() : { content: [] }));
    await call();
    expect((await call({ hang: true }, { timeoutMs: 1000 })).kind).toBe('unknown');
    await eventually(() => expect(remote.calls[1].cancelled.aborted).toBe(true));
  });
});

describe('a list', () => {
  it.each([
    [() => 'same', 'the server gave the same cursor twice, so its list would never end'],
    [() => '', 'the server gave the same cursor twice, so its list would never end'],
    [(id) => `${id}`.repeat(100_000), "the server's list is larger than 1 MiB"],
  ])('that would never end is given up with the cause', async (cursorOf, cause) => {
    const { link, remote } = await setUp({});
    remote.intercept = ({ id, method }, response) =>
      method === 'tools/list' &&
      !!response.end(JSON.stringify({ id, result: { tools: [], nextCursor: cursorOf(id) } }));
    expect(await listTools(link, BOUNDS)).toBe(cause);
  });
});

it('repeats marked arguments in headers', () => {
  const marked = (name) => ({ 'x-mcp-header': name });
  const nested = { properties: { id: marked('Id') } };
  const properties = {
    a: marked('A'),
    b: marked('B'),
    c: marked('C'),
    d: marked('no good'),
    e: marked('E'),
    nested,
  };
  const args = parseJson(
    '{"a":"eu-1","b":" é","c":null,"d":"x","e":false,"nested":{"id":4611686018427387905}}',
  );
  expect(paramHeadersOf({ properties }, args)).toEqual({
    'mcp-param-a': 'eu-1',
    'mcp-param-b': '=?base64?IMOp?=',
    'mcp-param-e': 'false',
    'mcp-param-id': '4611686018427387905',
  });
});
