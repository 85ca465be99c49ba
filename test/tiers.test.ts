import { join } from 'node:path';
import { eventually, Gateway, MockNango, signStripe, startRemote, testLink, Vendor } from '#libs/testkit';
import { jsonOf, url } from '#libs/trusted-worker-sdk';
import { compileWorkspace, readSources } from '#libs/workspace';
import { signIn } from './support/approvals.js';
import { dumpRedis, dumpSql } from './support/stores.js';
import { HOOK_SECRET, REMOTE_TOOLS, tierFiles, TOKEN } from './support/tiers.js';
import { startWorker, WORKER_KEY } from './support/trusted-worker.js';

// One shop, reached in four ways from one gateway. Each row is what the design's table says of that way.
const WAYS = [
  {
    name: 'native',
    tier: 'native',
    trust: 'gateway_observed',
    ceiling: 'gateway_observed',
    verifies: true,
    contradicts: true,
    hasStatus: true,
  },
  {
    name: 'worker',
    tier: 'trusted_worker',
    trust: 'connector_attested',
    ceiling: 'connector_attested',
    verifies: true,
    contradicts: false,
    hasStatus: true,
  },
  {
    name: 'remote',
    tier: 'federated',
    trust: 'untrusted',
    ceiling: 'broker_attested',
    verifies: false,
    contradicts: false,
    hasStatus: false,
  },
  {
    name: 'nango',
    tier: 'federated',
    trust: 'untrusted',
    ceiling: 'broker_attested',
    verifies: false,
    contradicts: false,
    hasStatus: true,
  },
];
const SECRETS = new RegExp(`CANARY|${WORKER_KEY}|${MockNango.KEY}`);

let vendor, worker, remote, nango, gateway, key, reader, approver;
/** What the shop does with a refund, and each one that has reached it, as text. */
let mood, refunds;

/** The shop itself, behind whichever door. */
function shop(isWrite, text, authorization, response) {
  if (!isWrite) return { status: 200, json: '{"id":"re_1","state":"paid"}' };
  refunds.push(text);
  if (mood === 'loses') return void response.destroy();
  if (mood === 'refuses') return { status: 402, json: '{"message":"No funds"}' };
  const reference = /"reference":(\d+)/.exec(text)?.[1] ?? 0;
  return {
    status: 200,
    json: `{"id":"re_${refunds.length}","reference":${reference},"echo":${JSON.stringify(authorization)}}`,
  };
}

const call = async (...args) => (await gateway.call(key, ...args)).body;
const receiptOf = async ({ receipt }) => (await gateway.edge(key, 'GET', `/v1/receipts/${receipt.id}`)).body;
const refund = (amount = 5) => ({ body: { amount } });

async function listedTo(bearer) {
  const request = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
  return (
    await gateway.edge(bearer, 'POST', '/mcp', request, { accept: 'application/json, text/event-stream' })
  ).body.result.tools;
}

beforeAll(async () => {
  vendor = await Vendor.start();
  vendor.respond = ({ method, body, headers }, response) => {
    const answer = shop(method === 'POST', body, headers.authorization, response);
    if (answer)
      response
        .writeHead(answer.status, { 'content-type': 'application/json', 'x-request-id': 'shop-1' })
        .end(answer.json);
  };
  const run = ({ name, request, response }) => {
    const answer = shop(name !== 'getRefund', request.body, request.headers.authorization, response);
    const content = JSON.stringify([{ type: 'text', text: answer?.json }]);
    return `{"content":${content},"structuredContent":${answer?.json ?? '{}'},"isError":${answer?.status !== 200}}`;
  };
  const post = async ({ body }, to) => jsonOf(await to.send({ method: 'POST', url: '/refunds', json: body }));
  [nango, remote, worker] = await Promise.all([
    MockNango.start(vendor.url),
    startRemote({ tools: REMOTE_TOOLS.map((tool) => ({ ...tool, run })) }),
    startWorker('acme/worker', {
      getRefund: ({ path }, to) => to.json('GET', url`/refunds/${path.id}`),
      createRefund: post,
      checkedRefund: post,
    }),
  ]);
  gateway = await Gateway.start({
    files: tierFiles({ vendor, worker, remote, nango }),
    env: { TOKEN, WORKER_KEY, HOOK_SECRET, NANGO_KEY: MockNango.KEY },
  });
  [{ key }, { key: reader }] = await Promise.all([gateway.createKey('support'), gateway.createKey('reader')]);
  approver = await signIn(gateway, 'finance-lead');
}, 120_000);
beforeEach(() => {
  [mood, refunds] = ['pays', []];
});
afterAll(() => Promise.all([gateway, vendor, worker, remote, nango].map((each) => each?.stop())));

describe.each(WAYS)('$name', ({ name, tier, trust, ceiling, verifies, contradicts, hasStatus }) => {
  const tool = `${name}.createRefund`;

  it('lists its tools, with their schemas and whether they read', async () => {
    const listed = (await listedTo(key)).filter(({ _meta }) =>
      _meta['counterfoil/id'].startsWith(`${name}.`),
    );
    expect(Object.fromEntries(listed.map((each) => [each.name, each.annotations.readOnlyHint]))).toEqual({
      [`${name}__getRefund`]: true,
      [`${name}__createRefund`]: false,
      [`${name}__checkedRefund`]: false,
    });
    const { inputSchema } = listed.find((each) => each.name.endsWith('createRefund'));
    expect(inputSchema.properties.body.properties.amount).toEqual({ type: 'integer' });
  });

  it('answers for a hidden tool as for one that was never there', async () => {
    expect((await listedTo(reader)).map((each) => each.name).filter((each) => each.startsWith(name))).toEqual(
      [`${name}__getRefund`],
    );
    const answerTo = async (called) => {
      const { status, text, body } = await gateway.call(reader, `${name}.${called}`, refund());
      return [status, text.replaceAll(called, '').replace(body.receipt.id, '')];
    };
    expect(await answerTo('createRefund')).toEqual(await answerTo('createRefunt'));
    expect(await answerTo('createRefund')).toEqual([404, expect.stringContaining('unknown_tool')]);
    expect(refunds).toEqual([]);
  });

  it.each([
    ['checks arguments', refund('five'), 'invalid_arguments'],
    ['is denied by a policy that reads them', refund(9001), 'policy_denied'],
  ])('%s', async (_, args, code) => {
    expect(await call(tool, args)).toMatchObject({ error: { code }, receipt: { outcome: 'denied' } });
    expect(refunds).toEqual([]);
  });

  it('is held, and runs once when approved', async () => {
    const held = await call(tool, refund(600));
    expect(held).toMatchObject({ error: { code: 'approval_required' }, receipt: { outcome: 'held' } });
    expect(refunds).toEqual([]);
    expect((await approver.approve(held.error.approvalId)).status).toBe(200);
    expect((await call(tool, refund(600))).receipt.outcome).toBe('succeeded');
    expect((await call(tool, refund(600))).receipt.outcome).toBe('held');
    expect(refunds).toHaveLength(1);
  });

  it('replays under an idempotency key', async () => {
    const keyed = (args) => call(tool, args, { 'idempotency-key': `${name}-replay` });
    const { result, receipt } = await keyed(refund());
    expect(await keyed(refund())).toMatchObject({ result, receipt });
    expect((await keyed(refund(6))).error.code).toBe('idempotency_conflict');
    expect(refunds).toHaveLength(1);
  });

  it('keeps the digits of a number, out and back', async () => {
    const body = '{"arguments":{"body":{"amount":5,"reference":9007199254740993,"rate":1.50}}}';
    const { text } = await gateway.edge(key, 'POST', `/v1/tools/${tool}`, body);
    // Nango parses a JSON body and writes it again, so a number that it would change is refused.
    if (name === 'nango')
      return expect([text, refunds]).toEqual([expect.stringContaining('invalid_arguments'), []]);
    expect(refunds).toEqual([expect.stringContaining('"reference":9007199254740993,"rate":1.50')]);
    expect(text).toContain('"reference":9007199254740993');
  });

  it("passes on the vendor's refusal", async () => {
    mood = 'refuses';
    const answered = await call(tool, refund());
    expect(answered).toMatchObject({
      error: { code: 'vendor_error', retryable: false },
      receipt: { outcome: 'failed', trust },
    });
    expect(JSON.stringify(answered)).toContain('No funds');
    expect((await receiptOf(answered)).vendorStatus).toBe(hasStatus ? 402 : undefined);
  });

  it('ends a lost answer as unknown, and never sends it again', async () => {
    mood = 'loses';
    const keyed = () => call(tool, refund(), { 'idempotency-key': `${name}-lost` });
    const answered = await keyed();
    expect(answered).toMatchObject({
      error: { retryable: false },
      receipt: { outcome: 'unknown', verification: 'unverified' },
    });
    mood = 'pays';
    expect((await keyed()).receipt).toEqual(answered.receipt);
    expect(refunds).toHaveLength(1);
  });

  it(`leaves one receipt, of trust ${trust}`, async () => {
    const answered = await call(tool, refund());
    const receipt = await receiptOf(answered);
    expect(receipt).toMatchObject({ tool, tier, trust, outcome: 'succeeded', verification: 'unverified' });
    expect(receipt.vendorRequestId).toBe(hasStatus ? 'shop-1' : undefined);
    expect(receipt.statement).toBe(tier === 'federated' ? 'executed, not verified' : undefined);
    const entries = (await gateway.entries()).filter(({ receiptId }) => receiptId === receipt.id);
    expect(entries.filter(({ kind }) => kind !== 'intent')).toMatchObject([{ kind: 'outcome' }]);
  });

  it(`reaches ${ceiling} by a read-back, and yields to a signed event`, async () => {
    const answered = await call(`${name}.checkedRefund`, { body: { amount: 5, reference: 77 } });
    const settles = (expected) =>
      eventually(async () => expect(await receiptOf(answered)).toMatchObject(expected), 10_000);
    await settles({ trust: ceiling, verification: verifies ? 'verified' : 'unverified' });
    const event = JSON.stringify({ id: `evt_${name}`, reference: 77, state: 'failed' });
    expect((await gateway.webhook(name, signStripe(HOOK_SECRET, event))).status).toBe(204);
    await settles({ trust: 'vendor_signed', verification: 'contradicted' });
  });

  it(`may${verifies ? '' : ' not'} verify, and may${contradicts ? '' : ' not'} contradict`, async () => {
    const sources = await readSources(gateway.folder);
    const accepts = (condition) => {
      const files = tierFiles(
        { vendor, worker, remote, nango },
        { [name]: `${condition}: "readback.body.state == 'x'"` },
      );
      const { problems } = compileWorkspace({ ...sources, ...files });
      expect(problems.filter(({ message }) => !message.includes('can never'))).toEqual([]);
      return problems.length === 0;
    };
    expect([accepts('verified_when'), accepts('contradicted_when')]).toEqual([verifies, contradicts]);
  });

  it('gives the agent no secret, and the upstream no key', async () => {
    const { text } = await gateway.call(key, tool, refund());
    expect(text).toContain('Bearer ');
    // A token that only the broker holds is one that the gateway cannot know to scrub.
    expect(text.replaceAll(MockNango.VENDOR_TOKEN, '')).not.toMatch(SECRETS);
    expect(JSON.stringify([vendor.seen, remote.seen, nango.seen, worker.heard])).not.toContain(key);
  });
});

it('a worker may not verify unless its connection allows it', async () => {
  const sources = await readSources(gateway.folder);
  const yaml = sources['workspace.yaml'].replace('trust: allow_connector_attested', '');
  expect(compileWorkspace({ ...sources, 'workspace.yaml': yaml }).problems).toMatchObject([
    { message: expect.stringContaining('verifies only with "trust: allow_connector_attested"') },
  ]);
});

it('no secret of the vault rests in a log, a store, the ledger or the worker', async () => {
  const link = await testLink({ prefix: gateway.prefix });
  const places = [
    gateway.logs,
    worker.heard,
    await gateway.entries(),
    await dumpRedis(link, gateway.prefix).finally(() => link.close()),
    await dumpSql(`sqlite:${join(gateway.folder, '.counterfoil/counterfoil.db')}`),
  ];
  for (const place of places.map((each) => JSON.stringify(each))) {
    expect(place.length).toBeGreaterThan(1000);
    expect(SECRETS.exec(place.replaceAll(MockNango.VENDOR_TOKEN, ''))?.[0]).toBeUndefined();
  }
});
