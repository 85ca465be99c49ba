import { Gateway, runCli, startRemote, Vendor } from '#libs/testkit';
import { FINANCE_RULE, newRefund, signIn } from './support/approvals.js';
import { OFFICIAL_CLIENTS } from './support/mcp-clients.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const THREE = ['call_tool', 'describe_tool', 'search_tools'];
const opened = [];
let vendor, remote, gateway, key, fullKey, finance;

/** The agent `seeker` cannot see shop.deleteOrder. */
function filesFor(vendorUrl) {
  const agents =
    'seeker: { groups: [support], tools: [shop.getOrder, "*.createRefund", "desk.*"], discovery: progressive }';
  const files = shopFiles(vendorUrl, { agents });
  const till = `  till: { target: open_api, base_url: "${vendorUrl}", spec: shop.json, allow_private: true }`;
  const desk = `  desk: { target: mcp_remote, url: "${remote.url}", allow_private: true, tools: { crawl: { read_only: true } } }`;
  return {
    ...files,
    'workspace.yaml': `${files['workspace.yaml'].replace('agents:', `${till}\n${desk}\nagents:`)}
people: { finance-lead: { groups: [finance] } }
capabilities:
  refund:
    description: Give a customer their money back
    bindings:
      - { tool: desk.payBack }
      - { tool: till.createRefund, ceiling: untrusted }
      - { tool: shop.deleteOrder, ceiling: vendor_signed }
      - { tool: shop.createRefund }
`,
    'policies/shop.cedar': `permit (principal, action, resource);\n${FINANCE_RULE}`,
  };
}

beforeAll(async () => {
  vendor = await Vendor.start();
  const crawl = ({ progress }) => (
    progress(1, 2, 'half'),
    { content: [{ type: 'audio', data: 'AA==', mimeType: 'audio/wav' }] }
  );
  remote = await startRemote({ tools: [{ name: 'payBack' }, { name: 'crawl', run: crawl }] });
  const env = { SHOP_TOKEN, COUNTERFOIL_APPROVAL_URL: 'https://example.com/{id}' };
  gateway = await Gateway.start({ files: filesFor(vendor.url), env });
  ({ key } = await gateway.createKey('seeker'));
  fullKey = (await gateway.createKey('support')).key;
  finance = await signIn(gateway, 'finance-lead');
});
afterAll(() => Promise.all([gateway?.stop(), vendor.stop(), remote.stop()]));
beforeEach(() => vendor.reset());
afterEach(() => Promise.all(opened.splice(0).map((client) => client.close())));

async function connect(official, options = {}) {
  const { client, call: follow } = await official.connect(gateway.url, key, options);
  opened.push(client);
  const use = (name, args, _meta = undefined) => client.callTool({ name, arguments: args, _meta });
  return {
    client,
    follow,
    use,
    call: (name, args, meta = undefined) => use('call_tool', { name, arguments: args }, meta),
  };
}

const receiptOf = (result) => result._meta['counterfoil/receipt'];

describe.each(OFFICIAL_CLIENTS)('$label', (official) => {
  it('lists three tools, and finds, reads and calls another under its own name', async () => {
    const { client, use, call } = await connect(official);
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(THREE);
    const [found] = (await use('search_tools', { query: 'Show me order 12' })).structuredContent.tools;
    expect(found).toMatchObject({ id: 'shop.getOrder', confidence: 'high' });
    const { inputSchema } = (await use('describe_tool', { name: found.name })).structuredContent;
    expect(inputSchema.required).toEqual(['path']);

    const result = await call(found.name, { path: { id: '12' } });
    expect(result.structuredContent.url).toBe('/orders/12');
    const receipt = (await call('get_receipt', { id: receiptOf(result).id })).structuredContent;
    expect(receipt).toMatchObject({ tool: 'shop.getOrder', agent: 'seeker', outcome: 'succeeded' });
  });

  it("hears a remote tool's progress, and gets its content as it came", async () => {
    const { follow } = await connect(official);
    const heard = [];
    const result = await follow(
      'call_tool',
      { name: 'desk__crawl' },
      { onprogress: ({ message }) => heard.push(message) },
    );
    expect(heard).toEqual(['half']);
    expect(result.content[0]).toMatchObject({ type: 'audio', data: 'AA==' });
  });

  it('shares an idempotency key with a call by name', async () => {
    const { use, call } = await connect(official);
    const [args, meta] = [newRefund(5), { 'counterfoil/idempotency-key': official.label }];
    const first = await call('shop.createRefund', args, meta);
    expect(receiptOf(await use('shop__createRefund', args, meta))).toEqual(receiptOf(first));
    expect(vendor.seen).toHaveLength(1);
  });

  it('is held, waits through call_tool, and runs once approved', async () => {
    const { use, call } = await connect(official);
    const args = newRefund();
    const { approvalId } = (await call('shop.createRefund', args))._meta['counterfoil/error'];
    const [found] = (await use('search_tools', { query: 'wait for an approval' })).structuredContent.tools;
    await finance.approve(approvalId);
    expect((await call(found.name, { approvalId })).structuredContent.state).toBe('approved');
    expect(receiptOf(await call('shop.createRefund', args)).outcome).toBe('succeeded');
    expect(vendor.seen).toHaveLength(1);
  });

  it('is told the same of a hidden tool as of a missing one', async () => {
    const { use, call } = await connect(official);
    const answersOn = async (name) =>
      JSON.stringify([await use('describe_tool', { name }), await call(name, {})]).replace(/rcpt_\w+/g, '');
    expect(await answersOn('shop.deleteOrder')).toBe(await answersOn('shop.removeOrder'));
    expect(await answersOn('shop.deleteOrder')).toMatch(/unknown_tool.*denied.*unknown_tool/);
    expect(
      JSON.stringify((await use('search_tools', { query: 'delete order' })).structuredContent),
    ).not.toContain('deleteOrder');
  });
});

test("a client that opens URLs is asked to approve under the real tool's name", async () => {
  const { client, call } = await connect(OFFICIAL_CLIENTS.at(-1), {
    capabilities: { elicitation: { url: {} } },
  });
  const messages = [];
  client.setRequestHandler('elicitation/create', async ({ params }) => {
    messages.push(params.message);
    await finance.approve(params.url.split('/').at(-1));
    return { action: 'accept' };
  });
  expect(receiptOf(await call('shop.createRefund', newRefund())).outcome).toBe('succeeded');
  expect(messages).toEqual([expect.stringContaining('This call to shop.createRefund')]);
});

describe('REST', () => {
  it('lists the same three, which no other agent has', async () => {
    expect((await gateway.edge(key, 'GET', '/v1/tools')).body.tools.map(({ id }) => id).sort()).toEqual(
      THREE,
    );
    for (const name of THREE) {
      const { body } = await gateway.call(fullKey, name, { name: 'shop.getOrder' });
      expect(body.error.code).toBe('unknown_tool');
    }
  });

  it("keeps a number's digits, in an object or in JSON text", async () => {
    const body = '{"amount":1,"reference":9007199254740993,"rate":1.10}';
    for (const args of [`{"body":${body}}`, JSON.stringify(`{"body":${body}}`)])
      await gateway.edge(
        key,
        'POST',
        '/v1/tools/call_tool',
        `{"arguments":{"name":"shop.createRefund","arguments":${args}}}`,
      );
    expect(vendor.seen.map((seen) => seen.body)).toEqual([body, body]);
  });

  it.each([
    ['search_tools', {}, /query/],
    ['search_tools', { query: 'a', limit: 0 }, /limit/],
    ['describe_tool', { name: 7 }, /name/],
    ['call_tool', { name: 'shop.getOrder', path: { id: '1' } }, /path/],
    ['call_tool', { name: 'shop.getOrder', arguments: [] }, /expected an object/],
    ['call_tool', { name: 'shop.getOrder', arguments: '{' }, /expected an object/],
    ['call_tool', { name: 'shop.getOrder', arguments: null }, /path is required|path.*missing/],
  ])('refuses %s with %j', async (tool, args, cause) => {
    const { error } = (await gateway.call(key, tool, args)).body;
    expect(error).toMatchObject({ code: 'invalid_arguments', message: expect.stringMatching(cause) });
    expect(vendor.seen).toEqual([]);
  });
});

describe('routing', () => {
  const ASKED = { query: 'give the customer her money back', min_evidence: 'gateway_observed' };
  const cli = (...args) => runCli(['search', gateway.folder, ...args]);

  it('picks a binding, and the command line gives the same answer offline', async () => {
    const { status, body } = await gateway.edge(key, 'POST', '/v1/route', ASKED);
    expect(status).toBe(200);
    expect(body).toMatchObject({
      capability: 'refund',
      selected: { id: 'shop.createRefund', name: 'shop__createRefund', tier: 'native', confidence: 'high' },
      excluded: [
        { id: 'desk.payBack', tier: 'federated', reason: 'evidence_floor' },
        { id: 'till.createRefund', reason: 'evidence_floor' },
      ],
    });
    const { stdout } = await cli(
      ASKED.query,
      '--agent',
      'seeker',
      '--min-evidence',
      ASKED.min_evidence,
      '--json',
    );
    expect(JSON.parse(stdout)).toEqual(body);
  });

  it('shows a person every tool, and why one is left out', async () => {
    const { stdout, stderr } = await cli('--capability', 'refund');
    expect(stdout).toMatch(
      /^Picked till.createRefund for the capability refund.*\ndesk.payBack +decision_required.*\nshop.deleteOrder +evidence_floor/s,
    );
    expect(stderr).toMatch(/workspace.yaml:\d+:\d+: warning: .*routing leaves this binding out/);
    expect(await cli()).toMatchObject({ code: 2, stdout: '' });
  });

  it('passes over a binding for as long as its connection is disconnected', async () => {
    const routed = async () => (await gateway.edge(key, 'POST', '/v1/route', { capability: 'refund' })).body;
    await gateway.admin('POST', '/connections/till/disconnect');
    expect(await routed()).toMatchObject({
      selected: { id: 'shop.createRefund' },
      excluded: [{ id: 'desk.payBack' }, { id: 'till.createRefund', reason: 'disconnected' }],
    });
    await gateway.admin('POST', '/connections/till/reconnect');
    expect((await routed()).selected.id).toBe('till.createRefund');
  });

  it('needs a key and a sound body', async () => {
    expect((await gateway.edge('cf_live_none', 'POST', '/v1/route', ASKED)).status).toBe(401);
    expect((await gateway.edge(key, 'POST', '/v1/route', { ...ASKED, min_evidence: 'x' })).status).toBe(400);
    expect((await gateway.edge(key, 'POST', '/v1/route', { capability: 'none' })).status).toBe(404);
  });
});
