import { readFile } from 'node:fs/promises';
import { endingWithout, errorBody, newId } from '#libs/contracts';
import { ringsOf } from '#libs/store';
import { eventually, LocalRedis, testLink } from '#libs/testkit';
import { send } from './support/effects.js';
import { MeasuredGateway, SERVICES } from './support/metrics.js';
import { ask, GPT_COST } from './support/models.js';

const BACKLOG_BYTES_MAX = 100_000;

const measured = new MeasuredGateway();
let redis, link, gateway, key;

beforeAll(async () => {
  redis = await LocalRedis.start();
  await measured.start({ REDIS_URL: redis.url, COUNTERFOIL_BACKLOG_BYTES_MAX: String(BACKLOG_BYTES_MAX) });
  ({ gateway, key } = measured);
  link = await testLink({ url: redis.url, prefix: gateway.prefix });
}, 120_000);

afterAll(async () => {
  link?.close();
  await measured.stop();
  await redis.stop();
});

const shows = (expected) => eventually(async () => expect(await measured.values()).toMatchObject(expected));

/** Each series must exist beforehand: Prometheus sees no rise in one that first appears at 1. */
async function expectRise(rises, work) {
  const before = await measured.values();
  expect(Object.keys(before)).toEqual(expect.arrayContaining(Object.keys(rises)));
  await work();
  await shows(Object.fromEntries(Object.entries(rises).map(([series, by]) => [series, before[series] + by])));
}

const mcpCall = (name) =>
  gateway.edge(
    key,
    'POST',
    '/mcp',
    { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: {} } },
    { accept: 'application/json, text/event-stream', 'mcp-protocol-version': '2025-11-25' },
  );

it('counts each stage of a call, what became of it, and what it cost', () =>
  expectRise(
    {
      'counterfoil_errors_total{code="unknown_tool"}': 1,
      'counterfoil_errors_total{code="outcome_unknown"}': 1,
      'counterfoil_decisions_total{result="permitted"}': 4,
      'counterfoil_decisions_total{result="denied"}': 1,
      'counterfoil_message_seconds_count{stream="calls",result="handled"}': 4,
      'counterfoil_message_seconds_count{stream="permits",result="handled"}': 3,
      'counterfoil_job_seconds_count{queue="errands",result="handled"}': 2,
      'counterfoil_vendor_seconds_count{outcome="succeeded"}': 2,
      'counterfoil_model_seconds_count{outcome="succeeded"}': 1,
      'counterfoil_receipts_total{outcome="succeeded"}': 2,
      'counterfoil_receipts_total{outcome="unknown"}': 1,
      'counterfoil_receipts_total{outcome="denied"}': 1,
      'counterfoil_verifications_total{verification="verified"}': 1,
      'counterfoil_verifications_total{verification="contradicted"}': 1,
      counterfoil_ledger_delay_seconds_count: 4,
      'counterfoil_spend_micro_usd_total{kind="tool"}': 5000,
      'counterfoil_spend_micro_usd_total{kind="model"}': GPT_COST,
      'counterfoil_tokens_total{kind="input"}': 12,
      'counterfoil_tokens_total{kind="output"}': 7,
      counterfoil_usage_stored_total: 3,
    },
    () => measured.makeCalls(),
  ));

it('exposes the metrics that docs/metrics.md lists, and no others', async () => {
  const exposed = {};
  for (const service of SERVICES) {
    const text = await measured.scrape(service);
    for (const [, name, type] of text.matchAll(/^# TYPE (counterfoil_\w+) (\w+)$/gm)) {
      const series = new RegExp(`^${name}(?:_count)?\\{(.*)\\}`, 'm').exec(text)?.[1] ?? '';
      const labels = [...series.matchAll(/(\w+)="/g)].map(([, label]) => label);
      (exposed[name] ??= { type, labels, services: [] }).services.push(service);
    }
  }
  const rows = (await readFile('docs/metrics.md', 'utf8')).matchAll(
    /^\| `(counterfoil_\w+)` \| (.*?) \| (.*?) \|(.*?)\|/gm,
  );
  const listed = [...rows].map(([, name, type, services, labels]) => [
    name,
    {
      type,
      labels: labels.match(/\w+/g) ?? [],
      services: services === 'all' ? SERVICES : services.split(', '),
    },
  ]);
  expect(exposed).toEqual(Object.fromEntries(listed));
});

it('counts an error that MCP sends with a 200', () =>
  expectRise({ 'counterfoil_errors_total{code="invalid_arguments"}': 1 }, async () =>
    expect(await mcpCall('shop.plain')).toMatchObject({ status: 200, body: { result: { isError: true } } }),
  ));

it('counts and logs the error that dispatch gives a model call, unless a fallback answers', () =>
  expectRise({ 'counterfoil_errors_total{code="secret_unavailable"}': 1 }, async () => {
    const call = (model) => gateway.edge(key, 'POST', '/v1/chat/completions', ask(model));
    expect((await call('gpt-rescued')).status).toBe(200);
    const { status, headers } = await call('gpt-keyless');
    expect([status, headers.get('counterfoil-error')]).toEqual([502, null]);
    await eventually(() => expect(gateway.logs).toMatch(/"status":502,.*"errorCode":"secret_unavailable"/));
  }));

it('counts a receipt once when its message comes twice, and a contradiction once when it is replayed', async () => {
  const message = {
    v: 1,
    kind: 'outcome',
    receiptId: newId('rcpt'),
    requestId: 'r',
    workspace: 'acme',
    agent: 'support',
    keyId: newId('key'),
    keyEnv: 'prod',
    tool: 'shop.plain',
    arguments: '{}',
    replyTo: newId('rep'),
    receivedAt: Date.now() - 45_000,
    ending: { ...endingWithout('not_sent', errorBody('internal', 'x')), endedAt: Date.now() - 45_000 },
  };
  const order = measured.desk.order({ status: 'failed' });
  await expectRise(
    {
      'counterfoil_message_seconds_count{stream="outcomes",result="handled"}': 4,
      'counterfoil_receipts_total{outcome="not_sent"}': 1,
      'counterfoil_verifications_total{verification="contradicted"}': 1,
      counterfoil_ledger_delay_seconds_count: 2,
      'counterfoil_ledger_delay_seconds_bucket{le="30"}': 1,
    },
    async () => {
      for (let time = 0; time < 2; time++) {
        await ringsOf(link)(0).report(message);
        await gateway.call(key, 'shop.answered', order, { 'idempotency-key': 'twice' });
      }
    },
  );
});

it('shows a call that is in hand', async () => {
  const PERMITS = '{partition="0",stream="permits"}';
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const calling = gateway.call(key, 'shop.plain', measured.desk.order({ write: () => released }));
  await shows({ [`counterfoil_backlog_pending${PERMITS}`]: 1, [`counterfoil_backlog_lag${PERMITS}`]: 0 });
  await eventually(async () =>
    expect((await measured.values())[`counterfoil_backlog_pending_age_seconds${PERMITS}`]).toBeGreaterThan(
      0.5,
    ),
  );
  release(false);
  await calling;
  await shows({ [`counterfoil_backlog_pending_age_seconds${PERMITS}`]: 0 });
});

it('shows a dead letter, and a message that a group has not taken', async () => {
  const [stream, VAULT] = [link.keys.stream(0, 'vault'), '{partition="0",stream="vault"}'];
  await link.run((client) => client.xgroup('CREATE', stream, 'idle', '$'));
  await expectRise(
    {
      'counterfoil_dead_letters{partition="0"}': 1,
      'counterfoil_message_seconds_count{stream="vault",result="failed"}': 5,
      'counterfoil_message_seconds_count{stream="vault",result="dead"}': 1,
      [`counterfoil_backlog_lag${VAULT}`]: 1,
    },
    () => link.run((client) => client.xadd(stream, '*', 'm', '{cut short')),
  );
  expect((await measured.values())[`counterfoil_backlog_age_seconds${VAULT}`]).toBeGreaterThan(0);
});

it('shows an open breaker, and the call that it refuses', () =>
  expectRise(
    { counterfoil_breakers_open: 1, 'counterfoil_errors_total{code="breaker_open"}': 1 },
    async () => {
      const order = measured.desk.order({ read: (response) => send(response, 500, {}) });
      const read = () => gateway.call(key, 'keyed.getRefund', { path: { id: order.body.order_id } });
      await eventually(async () => expect((await read()).body.error.code).toBe('breaker_open'));
    },
  ));

it('counts a call that is shed', () =>
  expectRise(
    { 'counterfoil_shed_total{why="backlog"}': 1, 'counterfoil_errors_total{code="overloaded"}': 1 },
    async () => {
      let release;
      const order = measured.desk.order({ write: () => new Promise((resolve) => (release = resolve)) });
      const filling = gateway.call(key, 'shop.plain', {
        body: { ...order.body, note: 'x'.repeat(BACKLOG_BYTES_MAX * 0.6) },
      });
      await eventually(() => expect(release).toBeDefined());
      const more = await gateway.call(key, 'x', { note: 'x'.repeat(BACKLOG_BYTES_MAX * 0.6) });
      release(false);
      expect([more.status, (await filling).status]).toEqual([503, 200]);
    },
  ));

it('makes no series of what callers or vendors send', async () => {
  const sendAll = async (word) => {
    const { id, key: own } = await gateway.createKey('support');
    const refused = { write: (_request, _work, response) => send(response, 400, { error: { code: word } }) };
    await Promise.all([
      gateway.call(own, word, { [word]: word }, { 'x-request-id': word, 'idempotency-key': word }),
      gateway.call(own, 'shop.plain', measured.desk.order(refused)),
      gateway.call(word, 'shop.plain'),
      mcpCall(word),
      gateway.edge(own, 'POST', '/mcp', { jsonrpc: '2.0', id: word, method: word }),
      gateway.edge(own, 'POST', '/v1/chat/completions', ask(word)),
      gateway.edge(own, 'POST', '/v1/chat/completions', ask(`gpt-${word}`)),
      gateway.webhook(word, { headers: {}, body: word }, word),
      ...['', 'v1/receipts/', 'v1/models/', 'v1/cases/', 'w/', '%zz', 'metrics?'].map((start) =>
        gateway.edge(own, 'GET', `/${start}${word}`),
      ),
      ...['/', '/receipts/', '/receipts?tool=', '/%zz'].map((start) => gateway.admin('GET', start + word)),
      fetch(`${gateway.adminUrl}/console/${word}`).then((response) => response.text()),
      gateway.admin('GET', `/keys/${id}/budget`),
    ]);
  };
  const series = async () => Object.keys(await measured.values());
  await sendAll('chosen-0');
  await series();
  const before = await series();
  for (let round = 1; round <= 20; round++) await sendAll(`chosen-${round}`);
  const after = await series();
  expect(after.filter((each) => !before.includes(each))).toEqual([]);
  expect(after.join('\n')).not.toMatch(/chosen|"(key|rcpt)_/);
});

it('answers scrapes while Redis is away, with failing checks and no depths', async () => {
  const ready = (value) =>
    Object.fromEntries(
      SERVICES.map((name) => [`counterfoil_ready{component="${name}",check="redis"}`, value]),
    );
  await shows(ready(1));
  await redis.kill();
  await shows({ ...ready(0), 'counterfoil_ready{component="receipts",check="database"}': 1 });
  await eventually(async () =>
    expect(await measured.scrape('edge')).not.toMatch(/^counterfoil_(backlog|dead)/m),
  );
  await redis.restart();
  await shows({ ...ready(1), 'counterfoil_dead_letters{partition="0"}': 1 });
});
