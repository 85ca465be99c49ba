import { databases, eventually, Fleet, startRemote, testLink, Vendor } from '#libs/testkit';
import { holdAnswers, refund } from './support/fleet.js';
import { OFFICIAL_CLIENTS } from './support/mcp-clients.js';
import { exchange, modern } from './support/mcp-wire.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const WIKI_TOKEN = 'CANARY-wiki-41d2';
const CHANGED = 'notifications/tools/list_changed';
const LIST = { id: 1, method: 'tools/list' };
const LISTEN = modern({
  message: { id: 'l', method: 'subscriptions/listen', params: { notifications: { toolsListChanged: true } } },
});
let vendor, wiki, fleet, link, east, west, key, otherKey, finish;
let opened = [];

const TOOLS = [
  {
    name: 'edit',
    run: ({ progress }) => new Promise((resolve) => (progress(1), (finish = () => resolve({ content: [] })))),
  },
  {
    name: 'index',
    run({ progress, request }) {
      for (let page = 1; page <= 500; page++)
        progress(page, 500, `CANARY-page as ${request.headers.authorization}`);
      return '{"content":[],"structuredContent":{"id":4611686018427387905}}';
    },
  },
];

/** `roving` is the agent whose list the tests change. */
async function apply(roving) {
  const files = shopFiles(vendor.url, {
    env: 'test',
    agents: `roving: { tools: ${JSON.stringify(roving)} }`,
  });
  const connection = {
    target: 'mcp_remote',
    url: wiki.url,
    allow_private: true,
    auth: { scheme: 'bearer', secret: 'WIKI_TOKEN' },
  };
  const tools = TOOLS.map(({ name }) => ({ name, treat_as: 'write', input_schema: { type: 'object' } }));
  const { status, text } = await fleet.admin('PUT', '', {
    files: {
      ...files,
      'workspace.yaml': files['workspace.yaml']
        .replace('agents:', `  wiki: ${JSON.stringify(connection)}\nagents:`)
        .replace('["shop.*"]', '["shop.*", wiki.edit, wiki.index]'),
      'wiki.lock.yaml': JSON.stringify({ version: 1, tools }),
      'policies/wiki.cedar':
        'permit (principal, action in Action::"call_tool", resource in Connection::"wiki");',
    },
  });
  expect([status, text]).toEqual([200, expect.any(String)]);
}

let flips = 0;
const changeList = () => apply(++flips % 2 ? ['shop.getOrder', 'shop.createRefund'] : ['shop.getOrder']);

beforeAll(async () => {
  [vendor, wiki] = await Promise.all([Vendor.start(), startRemote({ tools: TOOLS })]);
  fleet = await Fleet.start({
    DATABASE_URL: await databases.at(-1).create(),
    COUNTERFOIL_MCP_STREAMS_MAX: '64',
  });
  [east, west] = [fleet.replicaOf('edge'), await fleet.add('edge')];
  link = await testLink({ prefix: fleet.prefix });
  await apply(['shop.getOrder']);
  for (const [name, value] of Object.entries({ SHOP_TOKEN, WIKI_TOKEN }))
    await fleet.admin('PUT', `/secrets/${name}`, { value });
  [key, otherKey] = [(await fleet.createKey('support')).key, (await fleet.createKey('support')).key];
}, 180_000);
afterAll(() => Promise.all([fleet?.stop(), vendor.stop(), wiki.stop(), link?.close()]));
afterEach(() => {
  for (const { hangUp } of opened) hangUp();
  opened = [];
  vendor.reset();
  wiki.calls.length = 0;
});

function send(edge, request, bearer = key) {
  opened.push(exchange(edge.url, bearer, request));
  return opened.at(-1);
}
const statusOf = async (...request) => (await send(...request).response).status;

async function initialize(bearer = key) {
  const message = { id: 0, method: 'initialize', params: { protocolVersion: '2025-11-25' } };
  return (await send(east, { message }, bearer).ended).headers.get('mcp-session-id');
}

async function listen(...request) {
  const stream = send(...request);
  expect((await stream.response).headers.get('content-type')).toBe('text/event-stream');
  return stream;
}

const methodsOf = ({ messages }) => messages.map(({ method }) => method);

describe('a session', () => {
  it('is good on any replica, for its own key, until it is deleted', async () => {
    const session = await initialize();
    expect(await statusOf(west, { session, message: LIST })).toBe(200);
    for (const request of [{ message: LIST }, { method: 'GET' }, { method: 'DELETE' }]) {
      const answers = [
        send(west, { ...request, session }, otherKey),
        send(west, { ...request, session: 'never' }),
      ];
      const [foreign, unknown] = await Promise.all(answers.map(({ ended }) => ended));
      expect([foreign.status, foreign.text]).toEqual([404, unknown.text]);
    }
    const stream = await listen(east, { method: 'GET', session });
    expect(await statusOf(west, { method: 'DELETE', session })).toBe(204);
    expect(await statusOf(east, { session, message: LIST })).toBe(404);
    expect((await stream.ended).messages).toEqual([]);
  });

  it('means nothing to a modern request, and its stream needs a client that takes events', async () => {
    const session = await initialize();
    expect(await statusOf(west, { ...modern({ message: LIST }), session: 'never' })).toBe(200);
    expect(
      await statusOf(west, { method: 'GET', session, headers: { 'mcp-protocol-version': '2026-07-28' } }),
    ).toBe(405);
    expect(await statusOf(west, { method: 'GET', session, headers: { accept: 'application/json' } })).toBe(
      406,
    );
  });
});

describe('a call', () => {
  let traces = 0;
  /** A call whose ledger entries can be found, though its caller may never learn its receipt. */
  function traced(name, args = {}, meta = {}) {
    const traceId = String(++traces).padStart(32, 'a');
    const _meta = { traceparent: `00-${traceId}-${'cd'.repeat(8)}-01`, ...meta };
    const outcomes = async () =>
      (await fleet.entries())
        .filter((entry) => entry.traceId === traceId && entry.outcome)
        .map(({ outcome }) => outcome);
    return {
      message: { id: 7, method: 'tools/call', params: { name, arguments: args, _meta } },
      endsAs: (outcome) => eventually(async () => expect(await outcomes()).toEqual([outcome])),
    };
  }
  const cancel = (session, bearer, requestId = 7) =>
    statusOf(
      west,
      { session, message: { method: 'notifications/cancelled', params: { requestId } } },
      bearer,
    );

  /** Waits until Redis has one unfinished call, with these fields. */
  const untilCall = (fields) =>
    eventually(async () => {
      const keys = await link.run((redis) => redis.keys(`${fleet.prefix}:*:call:*`));
      const calls = await Promise.all(keys.map((each) => link.run((redis) => redis.hgetall(each))));
      expect(calls.filter(({ state }) => state !== 'done')).toMatchObject([fields]);
    });

  describe.each([
    ['in a session', initialize],
    ['with no session', () => undefined],
    ['in 2026', undefined],
  ])('that is cancelled %s', (_, sessionOf) => {
    async function start(call) {
      const session = await sessionOf?.();
      const sent = send(east, sessionOf ? { ...call, session } : modern(call));
      return { ...sent, giveUp: () => (sessionOf ? cancel(session) : sent.hangUp()) };
    }

    it('before the fence is not sent', async () => {
      const call = traced('shop__createRefund', refund());
      const { child } = fleet.replicaOf('dispatch');
      child.kill('SIGSTOP');
      try {
        const { giveUp } = await start(call);
        await untilCall({ state: 'permitted' });
        await giveUp();
        await untilCall({ cancelled: '1' });
      } finally {
        child.kill('SIGCONT');
      }
      await call.endsAs('not_sent');
      expect(vendor.seen).toEqual([]);
    });

    it('at a remote server is cancelled there, and ends as unknown', async () => {
      const call = traced('wiki__edit');
      const { giveUp, ended } = await start(call);
      await eventually(() => expect(wiki.calls).toHaveLength(1));
      await giveUp();
      await eventually(() => expect(wiki.calls[0].cancelled.aborted).toBe(true));
      await call.endsAs('unknown');
      if (sessionOf) expect(await ended).toMatchObject({ status: 200, messages: [] });
    });

    it('at a vendor is left to finish', async () => {
      const release = holdAnswers(vendor);
      const call = traced('shop__createRefund', refund());
      const { giveUp, ended } = await start(call);
      await eventually(() => expect(vendor.seen).toHaveLength(1));
      await giveUp();
      await untilCall({ cancelled: '1' });
      release();
      await call.endsAs('succeeded');
      if (sessionOf) expect((await ended).result.isError).toBe(false);
    });
  });

  it('is not cancelled by another key, session or id, nor by a legacy hang-up', async () => {
    const session = await initialize();
    const call = traced('wiki__edit', {}, { progressToken: 1 });
    const { messages, hangUp } = send(east, { ...call, session });
    await eventually(() => expect(methodsOf({ messages })).toEqual(['notifications/progress']));
    const tries = [
      cancel(session, otherKey),
      cancel(undefined, otherKey),
      cancel(undefined),
      cancel(await initialize()),
      cancel(session, key, '7'),
    ];
    expect(await Promise.all(tries)).toEqual([404, 202, 202, 202, 202]);
    hangUp();
    // A whole call goes round the ring behind them.
    expect((await fleet.call(key, 'shop.createRefund', refund())).status).toBe(200);
    finish();
    await call.endsAs('succeeded');
    expect(wiki.calls[0].cancelled.aborted).toBe(false);
  });

  it('that only waits for a receipt stops waiting when it is cancelled', async () => {
    const release = holdAnswers(vendor);
    const held = fleet.call(key, 'shop.createRefund', refund());
    await eventually(() => expect(vendor.seen).toHaveLength(1));
    const keys = await link.run((redis) => redis.keys(`${fleet.prefix}:*:call:*`));
    const id = keys.sort().at(-1).split(':').at(-1);
    const { ended } = send(east, traced('get_receipt', { id, wait_seconds: 50 }));
    const untilWaits = (count) =>
      eventually(async () =>
        expect(await (await fetch(`${east.url}/metrics`)).text()).toContain(
          `counterfoil_waits_open ${count}`,
        ),
      );
    await untilWaits(1);
    await cancel();
    await untilWaits(0);
    expect((await ended).result._meta['counterfoil/error']).toMatchObject({ inFlight: true });
    release();
    expect((await held).status).toBe(200);
  });

  it('that floods its progress has it thinned, in order, scrubbed, and kept nowhere', async () => {
    const call = traced('wiki__index', {}, { progressToken: 'p', 'counterfoil/idempotency-key': 'flood' });
    const { messages, text } = await send(west, call).ended;
    const reports = messages.slice(0, -1).map(({ params }) => params);
    const pages = reports.map(({ progress }) => progress);
    expect(pages).toEqual([...new Set(pages)].sort((a, b) => a - b));
    expect(pages.length).toBeLessThan(500);
    expect(reports.at(-1)).toEqual({
      progressToken: 'p',
      progress: 500,
      total: 500,
      message: expect.stringContaining('[redacted]'),
    });
    expect(text).not.toContain(WIKI_TOKEN);
    expect(JSON.stringify(await fleet.entries()) + fleet.logs).not.toContain('CANARY');

    const replay = await send(east, modern(call)).ended;
    expect(replay.messages).toMatchObject([
      { result: { content: [], _meta: { 'counterfoil/replayed': true } } },
    ]);
    for (const each of [text, replay.text])
      expect(each).toContain('"structuredContent":{"id":4611686018427387905}');
  });
});

describe('a listener', () => {
  it('hears of a change to its own list, and of no other', async () => {
    const roving = (await fleet.createKey('roving')).key;
    const bystander = await fleet.createKey('support');
    const [legacy, current, ...others] = await Promise.all([
      listen(west, { method: 'GET', session: await initialize(roving) }, roving),
      listen(west, LISTEN, roving),
      listen(west, { method: 'GET', session: await initialize(bystander.key) }, bystander.key),
      listen(west, LISTEN, bystander.key),
    ]);
    for (const count of [1, 2]) {
      await changeList();
      await eventually(() =>
        expect([legacy.messages.length, current.messages.length]).toEqual([count, count + 1]),
      );
    }
    const _meta = { 'io.modelcontextprotocol/subscriptionId': 'l' };
    expect(methodsOf(legacy)).toEqual([CHANGED, CHANGED]);
    expect(current.messages.slice(0, 2)).toMatchObject([
      {
        method: 'notifications/subscriptions/acknowledged',
        params: { notifications: { toolsListChanged: true }, _meta },
      },
      { method: CHANGED, params: { _meta } },
    ]);

    // Revoking the key ends its streams, so this is all that they will ever hear.
    await fleet.admin('DELETE', `/keys/${bystander.id}`);
    await Promise.all(others.map(({ ended }) => ended));
    expect(others.flatMap(methodsOf)).not.toContain(CHANGED);
  });

  it('hears on its next stream of a change that it missed, and the older stream ends', async () => {
    const roving = (await fleet.createKey('roving')).key;
    const request = { method: 'GET', session: await initialize(roving) };
    await changeList();
    const older = await listen(east, request, roving);
    await eventually(() => expect(methodsOf(older)).toEqual([CHANGED]));
    await listen(west, request, roving);
    expect(methodsOf(await older.ended)).toEqual([CHANGED]);
  });

  it('that is an official client lists again', async () => {
    const roving = (await fleet.createKey('roving')).key;
    const heard = [];
    const connected = await Promise.all(
      OFFICIAL_CLIENTS.map(({ label, connect }) => {
        const onChanged = (_, tools) =>
          heard.push([label, tools.some(({ name }) => name === 'shop__createRefund')]);
        return connect(west.url, roving, { listChanged: { tools: { debounceMs: 0, onChanged } } });
      }),
    );
    try {
      await changeList();
      await eventually(() =>
        expect(heard.sort()).toEqual(OFFICIAL_CLIENTS.map(({ label }) => [label, flips % 2 === 1])),
      );
    } finally {
      await Promise.all(connected.map(({ client }) => client.close()));
    }
  });

  it("is refused past its key's share, until another hangs up", async () => {
    const own = (await fleet.createKey('support')).key;
    const [first] = await Promise.all([1, 2, 3, 4].map(() => listen(east, LISTEN, own)));
    expect(await statusOf(east, LISTEN, own)).toBe(429);
    first.hangUp();
    await eventually(async () => expect(await statusOf(east, LISTEN, own)).toBe(200));
  });

  it('does not hold up a drain, and its session lives on', async () => {
    const session = await initialize();
    const streams = await Promise.all([listen(west, { method: 'GET', session }), listen(west, LISTEN)]);
    expect(await fleet.remove(west, 'SIGTERM')).toBe(0);
    // A stream that was cut off at the drain's end would fail here.
    const [, { result }] = await Promise.all(streams.map(({ ended }) => ended));
    expect(result).toMatchObject({
      resultType: 'complete',
      _meta: { 'io.modelcontextprotocol/subscriptionId': 'l' },
    });
    expect(await statusOf(east, { session, message: LIST })).toBe(200);
  });
});
