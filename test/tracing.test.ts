import { randomBytes } from 'node:crypto';
import { eventually, Gateway, MockProvider, signStripe, startRemote, testLink, Vendor } from '#libs/testkit';
import { Collector } from './support/collector.js';
import { EFFECT_SECRETS, effectFiles, RefundDesk, send } from './support/effects.js';
import { OFFICIAL_CLIENTS } from './support/mcp-clients.js';
import { ask, callerOf, drained, GPT_COST, modelFiles, PROVIDER_KEYS } from './support/models.js';

const REST = 'edge: POST /v1/tools/*';
const PARENT = '00f067aa0ba902b7';
const OPENAI_KEY = 'CANARY-shaped-like-a-name';

let collector, vendor, desk, provider, remote, gateway, me;

function newTrace(flags = '01') {
  const id = randomBytes(16).toString('hex');
  return { id, headers: { traceparent: `00-${id}-${PARENT}-${flags}` } };
}
const sent = (name) => [
  'policy: decide',
  `dispatch: execute_tool shop.${name}`,
  `dispatch: POST /${name}`,
  'receipts: commit outcome',
  'meter: store usage',
];
const call = async (tool, args, headers) => (await gateway.call(me.key, tool, args, headers)).body;
const traceIdOf = async ({ id }) => (await gateway.admin('GET', `/receipts/${id}`)).body.traceId;

beforeAll(async () => {
  [collector, vendor, provider] = await Promise.all([
    Collector.start(),
    Vendor.start(),
    MockProvider.start(),
  ]);
  remote = await startRemote({
    tools: [{ name: 'peek', run: ({ args }) => ({ content: [], isError: args.fail }) }],
  });
  desk = new RefundDesk(vendor);
  const files = effectFiles(vendor.url);
  const models = modelFiles(provider, {
    models: '- { match: sturdy, provider: openai, fallbacks: [claude-next], price: { input: 1 } }',
    agents: 'support: { tools: ["*"], models: ["*"] }',
  })['workspace.yaml'];
  files['workspace.yaml'] = `${files['workspace.yaml'].split('agents:')[0]}
  wiki: { target: mcp_remote, url: "${remote.url}", allow_private: true }
people:
  finance-lead: { groups: [finance] }
env: test
${models.slice(models.indexOf('providers:'))}`;
  files['policies/held.cedar'] = `@id("large") @approvers("finance")
forbid (principal, action == Action::"shop.plain", resource)
when { context.args.body has amount && context.args.body.amount > 5000 } unless { context.approved };`;
  gateway = await Gateway.start({
    files,
    split: true,
    env: {
      ...EFFECT_SECRETS,
      ...PROVIDER_KEYS,
      OPENAI_KEY,
      ...collector.env,
      OTEL_EXPORTER_OTLP_HEADERS: 'x-collector-key=dummy',
      OTEL_RESOURCE_ATTRIBUTES: 'deployment.environment.name=staging',
      COUNTERFOIL_LOG_LEVEL: 'debug',
    },
  });
  me = await callerOf(gateway, 'support');
}, 180_000);
afterAll(async () => {
  await gateway?.stop();
  await Promise.all([collector.server, vendor, provider, remote].map((each) => each.stop()));
});

describe('a tool call', () => {
  it("is one trace across the services, under its caller's span, up to the read-back", async () => {
    const trace = newTrace();
    const { receipt } = await call('shop.readBack', desk.order(), trace.headers);
    const [edge, decide, tool, request, outcome, ...rest] = await collector.trace(trace.id, [
      REST,
      ...sent('readBack'),
      'receipts: commit intent',
      'dispatch: readback shop.getRefund',
      'receipts: commit evidence',
    ]);
    const ofCall = { 'counterfoil.receipt.id': receipt.id, 'counterfoil.workspace': 'acme' };
    expect(edge).toMatchObject({
      kind: 'server',
      parentSpanId: PARENT,
      failed: false,
      attributes: { ...ofCall, 'http.response.status_code': 200, 'gen_ai.tool.name': 'shop.readBack' },
      resource: { 'service.name': 'counterfoil-edge', 'deployment.environment.name': 'staging' },
    });
    for (const span of [decide, tool, outcome, ...rest]) expect(span.parentSpanId).toBe(edge.spanId);
    expect(decide.attributes).toMatchObject({ ...ofCall, 'counterfoil.decision': 'permitted' });
    expect(tool).toMatchObject({
      kind: 'internal',
      attributes: { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.call.id': receipt.id },
    });
    expect(request).toMatchObject({
      kind: 'client',
      parentSpanId: tool.spanId,
      attributes: { 'server.address': '127.0.0.1', 'http.response.status_code': 200 },
    });
    expect(BigInt(request.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(tool.startTimeUnixNano));
    expect(outcome.attributes).toMatchObject({ ...ofCall, 'counterfoil.verification': 'pending' });
    expect(rest.at(-1).attributes).toMatchObject({ 'counterfoil.verification': 'verified' });
    expect(await traceIdOf(receipt)).toBe(trace.id);
    expect(collector.server.seen[0]).toMatchObject({
      url: '/v1/traces',
      headers: { 'x-collector-key': 'dummy' },
    });

    await eventually(() => {
      const lines = gateway.logs.split('\n').filter((line) => line.includes(trace.id));
      const services = lines.map((line) => JSON.parse(line)).filter((line) => line.receiptId === receipt.id);
      expect(new Set(services.map(({ service }) => service))).toEqual(
        new Set(['edge', 'policy', 'dispatch', 'receipts']),
      );
    });
  });

  it('gains the evidence of a webhook that comes later', async () => {
    const [trace, args] = [newTrace(), desk.order()];
    await call('shop.announced', args, trace.headers);
    const event = { id: 'evt_1', data: { id: `re_${args.body.order_id}`, ...args.body, status: 'failed' } };
    await gateway.webhook('shop', signStripe(EFFECT_SECRETS.HOOK_SECRET, event));
    const [evidence] = await collector.trace(trace.id, [
      'receipts: commit evidence',
      REST,
      ...sent('announced'),
    ]);
    expect(evidence.attributes).toMatchObject({
      'counterfoil.evidence.source': 'webhook',
      'counterfoil.verification': 'contradicted',
    });
  });

  it("is marked as failed where the vendor fails it, without the vendor's words", async () => {
    const trace = newTrace();
    const args = desk.order({ write: (_r, _w, response) => send(response, 402, { why: 'CANARY-answer' }) });
    await call('shop.answered', { body: { ...args.body, note: 'CANARY-argument' } }, trace.headers);
    const [, decide, tool, request] = await collector.trace(trace.id, [REST, ...sent('answered')]);
    expect([decide.failed, tool.failed, request.failed]).toEqual([false, true, true]);
    expect(request.attributes).toMatchObject({
      'error.type': 'vendor_error',
      'http.response.status_code': 402,
    });
  });

  it('that is refused has the reason, and not the name that it made up', async () => {
    const trace = newTrace();
    await call('CANARY-name', {}, trace.headers);
    const spans = await collector.trace(trace.id, [REST, 'policy: decide', 'receipts: commit outcome']);
    for (const { attributes } of spans) expect(attributes['counterfoil.error.code']).toBe('unknown_tool');
  });

  it('that is held shows the decision, and its repeat links to it', async () => {
    const [first, second] = [newTrace(), newTrace()];
    const args = { body: { ...desk.order().body, amount: 9000 } };
    const { approvalId } = (await call('shop.plain', args, first.headers)).error;
    const { token } = (await gateway.admin('POST', '/people/finance-lead/tokens')).body;
    await fetch(`${gateway.adminUrl}/admin/v1/workspaces/acme/approvals/${approvalId}/approve`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ reason: 'CANARY-reason' }),
    });
    await call('shop.plain', args, second.headers);

    const [edge, held, ...decisions] = await collector.trace(first.id, [
      REST,
      'policy: decide',
      'control: decide approval',
      'receipts: commit approval',
      'receipts: commit outcome',
    ]);
    expect(held.attributes).toMatchObject({
      'counterfoil.decision': 'held',
      'counterfoil.policies': ['large'],
    });
    for (const { attributes } of decisions)
      expect(attributes['counterfoil.approval.ids']).toEqual([approvalId]);
    const [, allowed] = await collector.trace(second.id, [REST, ...sent('plain'), 'receipts: commit intent']);
    expect(allowed.links).toMatchObject([{ traceId: first.id, spanId: edge.spanId }]);
  });

  it.each([undefined, 'nonsense', `00-${'0'.repeat(32)}-${PARENT}-01`])(
    'begins a trace of its own, given the traceparent %s',
    async (traceparent) => {
      const { receipt } = await call(
        'shop.listRefunds',
        { query: { order: desk.order().body.order_id } },
        traceparent && { traceparent },
      );
      const [edge] = await collector.trace(await traceIdOf(receipt), [
        REST,
        ...sent('listRefunds').with(2, 'dispatch: GET /refunds'),
      ]);
      expect(edge.parentSpanId).toBeUndefined();
    },
  );

  it("that edge fails is logged with its trace's id", async () => {
    const [trace, link] = [newTrace(), await testLink({ prefix: gateway.prefix })];
    const write = async () => {
      const [[, fields]] = await link.run((redis) =>
        redis.xrevrange(link.keys.stream(0, 'permits'), '+', '-', 'COUNT', 1),
      );
      const { receiptId, replyTo } = JSON.parse(fields[fields.indexOf('m') + 1]);
      await link.run((redis) => redis.xadd(link.keys.replies(0, replyTo), '*', 'id', receiptId, 'm', '{}'));
    };
    const { error } = await call('shop.plain', desk.order({ write }), trace.headers).finally(() =>
      link.close(),
    );
    expect(error.code).toBe('internal');
    await eventually(() =>
      expect(gateway.logs).toContain(`"traceId":"${trace.id}","msg":"a request failed"`),
    );
  });

  it('makes no span where its caller does not sample', async () => {
    const [quiet, loud] = [newTrace('00'), newTrace()];
    const { receipt } = await call('shop.plain', desk.order(), quiet.headers);
    await call('shop.plain', desk.order(), loud.headers);
    await collector.trace(loud.id, [REST, ...sent('plain'), 'receipts: commit intent']);
    await collector.trace(quiet.id, []);
    expect(await traceIdOf(receipt)).toBe(quiet.id);
  });
});

describe('over MCP', () => {
  const labels = [
    'edge: tools/call wiki.peek',
    'dispatch: tools/call peek',
    'dispatch: execute_tool wiki.peek',
    'policy: decide',
    'receipts: commit intent',
    'receipts: commit outcome',
    'meter: store usage',
  ];

  it.each(OFFICIAL_CLIENTS)('$label continues the trace in _meta', async ({ connect }) => {
    const trace = newTrace();
    const { client } = await connect(gateway.url, me.key);
    await client.callTool({ name: 'wiki__peek', arguments: { fail: true }, _meta: trace.headers });
    await client.close();
    const [served, asked] = await collector.trace(trace.id, labels);
    const attributes = { 'mcp.method.name': 'tools/call', 'error.type': 'tool_error' };
    expect(served).toMatchObject({ kind: 'server', parentSpanId: PARENT, failed: true, attributes });
    expect(served.attributes).toMatchObject({
      'mcp.protocol.version': expect.stringMatching(/^202/),
      'jsonrpc.request.id': expect.stringMatching(/^\d+$/),
    });
    expect(asked).toMatchObject({ kind: 'client', failed: true, attributes });
  });

  it('_meta comes before the header, unless it is malformed', async () => {
    const [header, meta] = [newTrace(), newTrace()];
    for (const _meta of [meta.headers, { traceparent: 'nonsense' }]) {
      const message = {
        jsonrpc: '2.0',
        id: me.key,
        method: 'tools/call',
        params: { name: 'wiki.peek', _meta },
      };
      await gateway.edge(me.key, 'POST', '/mcp', message, header.headers);
    }
    for (const { id } of [header, meta]) expect((await collector.trace(id, labels))[0].failed).toBe(false);
  });
});

describe('a model call', () => {
  const attempt = (name) => [`dispatch: ${name}`, 'policy: decide', 'receipts: store spend'];
  const messages = [{ role: 'user', content: 'CANARY-prompt' }];

  it.each([false, true])('has its model, tokens and cost, with stream: %s', async (stream) => {
    const { id, headers } = newTrace();
    const answer = await me.openai.chat.completions.create(ask('gpt-4o', { stream, messages }), { headers });
    if (stream) await drained(answer);
    const [edge, chat] = await collector.trace(id, [
      'edge: POST /v1/chat/completions',
      ...attempt('chat gpt-4o'),
    ]);
    expect(edge.attributes['http.response.status_code']).toBe(200);
    expect(chat).toMatchObject({ kind: 'client', parentSpanId: edge.spanId, failed: false });
    expect(chat.attributes).toMatchObject({
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'openai',
      'gen_ai.request.model': 'gpt-4o',
      'gen_ai.request.max_tokens': 100,
      'gen_ai.request.stream': stream,
      'gen_ai.response.id': 'chatcmpl-mock',
      'gen_ai.response.model': 'gpt-4o',
      'gen_ai.response.finish_reasons': ['stop'],
      'gen_ai.usage.input_tokens': 12,
      'gen_ai.usage.output_tokens': 7,
      'counterfoil.cost.micro_usd': GPT_COST,
    });
  });

  it('leaves out a key that the provider repeats', async () => {
    const { id, headers } = newTrace();
    provider.next({ stop: OPENAI_KEY });
    await me.openai.chat.completions.create(ask('gpt-4o', { messages }), { headers });
    expect(provider.seen.at(-1).headers.authorization).toContain(OPENAI_KEY);
    const [chat] = await collector.trace(id, [...attempt('chat gpt-4o'), 'edge: POST /v1/chat/completions']);
    expect(chat.attributes['gen_ai.response.finish_reasons']).toHaveLength(1);
    expect(JSON.stringify(chat)).not.toContain(OPENAI_KEY);
  });

  it('has a span for each attempt', async () => {
    const { id, headers } = newTrace();
    provider.next({ status: 503 });
    await me.anthropic.messages.create(ask('sturdy', { messages }), { headers });
    const [failed, , , served] = await collector.trace(id, [
      ...attempt('chat sturdy'),
      ...attempt('chat claude-next'),
      'edge: POST /v1/messages',
    ]);
    expect(failed).toMatchObject({ failed: true, attributes: { 'error.type': '503' } });
    expect(served).toMatchObject({ failed: false, attributes: { 'gen_ai.provider.name': 'anthropic' } });
  });
});

it('has sent the collector no secret, argument, prompt or answer, and the vendors no trace', () => {
  const exported = collector.server.seen.map(({ body }) => body).join();
  expect(exported).toContain('execute_tool');
  for (const text of ['CANARY', 'Hello', 'o1x', me.key, gateway.adminToken, ...Object.values(EFFECT_SECRETS)])
    expect(exported).not.toContain(text);
  expect(JSON.stringify([vendor.seen, provider.seen, remote.seen])).not.toContain('traceparent');
});
