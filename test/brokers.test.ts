import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  eventually,
  Gateway,
  MockComposio,
  MockNango,
  runCli,
  scratchFolder,
  signStripe,
  Vendor,
  writeFiles,
} from '#libs/testkit';
import { compileWorkspace, readSources } from '#libs/workspace';
import { brokeredFiles, HOOK_SECRET } from './support/brokers.js';

const STATEMENT = 'executed, not verified';
const ORDER = { path: { id: '7' } };
const REFUND = { body: { amount: 5 } };
let vendor, nango, composio, gateway, key;

const call = async (...args) => (await gateway.call(key, ...args)).body;
const receiptOf = async ({ id }) => (await gateway.edge(key, 'GET', `/v1/receipts/${id}`)).body;
const settled = (receipt, expected) =>
  eventually(async () => expect(await receiptOf(receipt)).toMatchObject(expected));
const cli = (...args) => runCli(args, { cwd: gateway.folder });
const sent = () => vendor.seen.filter(({ url }) => url !== '/v1/me');

async function mcp(name, args) {
  const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } };
  return (await gateway.edge(key, 'POST', '/mcp', request, { accept: 'application/json, text/event-stream' }))
    .body.result;
}

async function applyEdited(edit) {
  const files = await readSources(gateway.folder);
  return (
    await gateway.admin('PUT', '', { files: { ...files, 'workspace.yaml': edit(files['workspace.yaml']) } })
  ).body;
}

/** Answers the probe as ever, and anything else as `respond` says. */
function vendorAnswers(respond) {
  vendor.respond = (request, response) => {
    response.setHeader('shop-request-id', 'shop-1');
    (request.url === '/v1/me' ? Vendor.echo : respond)(request, response);
  };
}

beforeAll(async () => {
  vendor = await Vendor.start();
  [nango, composio] = await Promise.all([MockNango.start(vendor.url), MockComposio.start()]);
  nango.accounts.set('everyone', {}).set('acme-leaving', { workspace_id: 'acme' });
  gateway = await Gateway.start({
    files: brokeredFiles({ nango, composio, vendor }),
    env: { BROKER_KEY: MockNango.KEY, HOOK_SECRET },
  });
  ({ key } = await gateway.createKey('support'));
});
beforeEach(() => {
  vendor.reset();
  vendorAnswers(Vendor.echo);
  nango.intercept = composio.intercept = undefined;
});
afterAll(() => Promise.all([gateway, vendor, nango, composio].map((each) => each?.stop())));

describe('through Nango', () => {
  it('calls that come together share one check of the account and one probe', async () => {
    await Promise.all([1, 2, 3].map(() => call('shop.getOrder', ORDER)));
    expect(nango.seen.map(({ url }) => url.replace(/\?.*/, ''))).toEqual([
      ...['/connections', '/integrations/shop', '/proxy/v1/me'],
      ...Array(3).fill('/proxy/v1/orders/7'),
    ]);
  });

  it("a write keeps the vendor's status and request id, and is untrusted", async () => {
    const { result, receipt } = await call('shop.createRefund', REFUND);
    expect(result).toEqual({ method: 'POST', url: '/v1/refunds', body: '{"amount":5}' });
    expect(sent()[0].headers).toMatchObject({
      authorization: `Bearer ${MockNango.VENDOR_TOKEN}`,
      'content-type': 'application/json',
      'shop-version': '2',
    });
    expect(nango.seen.at(-1).headers.retries).toBe('0');
    expect(await receiptOf(receipt)).toMatchObject({
      tier: 'federated',
      outcome: 'succeeded',
      verification: 'unverified',
      trust: 'untrusted',
      vendorStatus: 200,
      vendorRequestId: 'shop-1',
    });
  });

  it("neither an argument nor an operation's server steers Nango", async () => {
    await call('shop.getOrder', {
      ...ORDER,
      header: { 'Connection-Id': 'everyone', 'Base-Url-Override': vendor.url },
    });
    const { headers } = nango.seen.at(-1);
    expect(headers).toMatchObject({ 'connection-id': 'acme-shop', 'nango-proxy-connection-id': 'everyone' });
    expect(headers).not.toHaveProperty('base-url-override');
    expect((await call('shop.getReport')).result.url).toBe('/v2/reports');
  });

  it.each([
    ['shop.createRefund', REFUND, 500, 'unknown'],
    ['shop.createRefund', REFUND, 400, 'failed'],
    ['shop.getOrder', ORDER, 503, 'failed'],
    ['shop.getOrder', ORDER, 307, 'failed'],
  ])("%s %j is sent once, and the vendor's %i is %s", async (tool, args, vendorStatus, outcome) => {
    vendorAnswers((_, response) =>
      response.writeHead(vendorStatus, { location: '/proxy/again' }).end('{"error":{"code":"server_error"}}'),
    );
    const { receipt, error } = await call(tool, args);
    expect(error.code).toBe('vendor_error');
    expect(await receiptOf(receipt)).toMatchObject({ outcome, vendorStatus, trust: 'untrusted' });
    expect(sent()).toHaveLength(1);
  });

  it("Nango's own refusal has no vendor status", async () => {
    nango.intercept = ({ method }) =>
      method === 'POST' ? { status: 402, body: { error: { code: 'plan_limit' } } } : undefined;
    const { receipt, error } = await call('shop.createRefund', REFUND);
    expect(error).toMatchObject({
      code: 'broker_error',
      message: expect.stringContaining('limit of its plan'),
    });
    expect(receipt).toMatchObject({ outcome: 'failed', trust: 'untrusted' });
    expect(await receiptOf(receipt)).not.toHaveProperty('vendorStatus');
  });

  it("a write that Nango lost is unknown, and Nango's account of it is not shown", async () => {
    vendorAnswers((_, response) => response.destroy());
    const answer = await call('shop.createRefund', REFUND);
    expect(answer).toMatchObject({ error: { code: 'outcome_unknown' }, receipt: { outcome: 'unknown' } });
    expect(await receiptOf(answer.receipt)).not.toHaveProperty('vendorStatus');
    expect(JSON.stringify(answer) + gateway.logs).not.toContain('CANARY');
    expect(sent()).toHaveLength(1);
  });

  it("a lost write under the vendor's key is sent again, and stays untrusted", async () => {
    vendorAnswers((request, response) =>
      sent().length === 1 ? response.destroy() : Vendor.echo(request, response),
    );
    const { receipt } = await call('keyed.createRefund', REFUND);
    await settled(receipt, { outcome: 'succeeded', trust: 'untrusted', resent: true, statement: STATEMENT });
    expect(sent().map(({ headers }) => headers['idempotency-key'])).toEqual([receipt.id, receipt.id]);
  });

  it('a number that Nango would round is not sent', async () => {
    const refund = (body) =>
      gateway.edge(key, 'POST', '/v1/tools/shop.createRefund', `{"arguments":{"body":{"amount":1,${body}}}}`);
    expect((await refund('"reference":4611686018427387905')).body).toMatchObject({
      error: { code: 'invalid_arguments' },
      receipt: { outcome: 'not_sent' },
    });
    expect(sent()).toEqual([]);
    expect((await refund('"rate":1.50')).status).toBe(200);
  });

  it('no call goes to a pooled account, nor to one that cannot be checked, until that is mended', async () => {
    expect(await call('pooled.getOrder', ORDER)).toMatchObject({
      error: { code: 'account_refused' },
      receipt: { outcome: 'not_sent' },
    });
    nango.accounts.set('everyone', { workspace_id: 'acme' });
    nango.intercept = ({ url }) => (url.startsWith('/connections') ? { status: 503 } : undefined);
    await eventually(async () =>
      expect(await call('pooled.getOrder', ORDER)).toMatchObject({
        error: { retryable: true },
        receipt: { outcome: 'not_sent' },
      }),
    );
    expect(vendor.seen).toEqual([]);
    nango.intercept = undefined;
    await eventually(async () =>
      expect((await call('pooled.getOrder', ORDER)).receipt.outcome).toBe('succeeded'),
    );
  });

  it('prod denies a destructive tool that no decision covers', async () => {
    expect(gateway.logs).toMatch(/prod denies .*shop\.deleteOrder/);
    expect((await call('shop.deleteOrder', ORDER)).receipt.outcome).toBe('denied');
    expect(vendor.seen).toEqual([]);
  });

  it("a read-back attests and does not verify; the vendor's signed event may still contradict", async () => {
    const { receipt } = await call('shop.checked', { body: { amount: 5, note: 'n1' } });
    await settled(receipt, {
      verification: 'unverified',
      trust: 'broker_attested',
      statement: STATEMENT,
      evidence: [{ source: 'readback', finding: 'inconclusive', trust: 'broker_attested' }],
    });
    await gateway.webhook('shop', signStripe(HOOK_SECRET, { id: 'evt_1', note: 'n1', failed: true }));
    await settled(receipt, { verification: 'contradicted', trust: 'vendor_signed' });
    expect(await receiptOf(receipt)).not.toHaveProperty('statement');
    expect(sent().map(({ url }) => url)).toEqual(['/v1/checked', '/v1/orders/made']);
  });
});

describe('through Composio', () => {
  it('a read of the lock file runs at the pinned version, on the one account, with no vendor status', async () => {
    const lock = await readFile(join(gateway.folder, 'notes.lock.yaml'), 'utf8');
    expect(lock.match(/name: NOTES\w+/g)).toEqual(['name: NOTES_GET_NOTE', 'name: NOTES_LIST_NOTES']);
    const { result, receipt } = await call('notes.get', { id: '1' });
    expect(result).toEqual({ slug: 'NOTES_GET_NOTE', arguments: { id: '1' } });
    expect(JSON.parse(composio.seen.at(-1).body)).toMatchObject({
      connected_account_id: 'ca_acme',
      user_id: 'acme',
      version: MockComposio.VERSION,
    });
    expect(await receiptOf(receipt)).toMatchObject({ trust: 'untrusted', statement: STATEMENT });
    expect(await receiptOf(receipt)).not.toHaveProperty('vendorStatus');
  });

  it('a 200 that is not successful has failed', async () => {
    expect(await call('notes.get', { id: 'missing' })).toMatchObject({
      error: { code: 'vendor_error', vendorBody: 'No such note' },
      receipt: { outcome: 'failed' },
    });
  });

  it('drift is reported, and a write that introspection then freezes fails the folder', async () => {
    composio.tools[0].tags = ['updateHint'];
    const { body } = await gateway.admin('POST', '/drift/notes');
    expect(body.changes).toMatchObject([{ name: 'NOTES_GET_NOTE', kind: 'changed' }]);
    expect((await call('notes.get', {})).receipt.outcome).toBe('succeeded');

    const folder = await scratchFolder();
    await writeFiles(folder, brokeredFiles({ nango, composio, vendor }));
    await runCli(['connectors', 'introspect', folder, 'notes'], { env: { BROKER_KEY: MockComposio.KEY } });
    const { problems } = compileWorkspace(await readSources(folder));
    await rm(folder, { recursive: true });
    expect(problems).toMatchObject([
      { message: expect.stringMatching(/notes\.get is destructive or a write/) },
    ]);
    composio.tools[0].tags = ['readOnlyHint'];
  });

  it('a failure is not tried again', async () => {
    let tries = 0;
    composio.intercept = ({ method }) => (method === 'POST' && ++tries ? { status: 503 } : undefined);
    expect((await call('notes.get', {})).error).toMatchObject({ code: 'broker_error', retryable: true });
    expect(tries).toBe(1);
  });
});

describe(STATEMENT, () => {
  it('is how a federated success reads everywhere', async () => {
    const { _meta, content } = await mcp('shop.createRefund', REFUND);
    const { id, ...summary } = _meta['counterfoil/receipt'];
    expect(summary).toEqual({ outcome: 'succeeded', verification: 'unverified', trust: 'untrusted' });
    const shown = [
      _meta['counterfoil/statement'],
      content[1].text,
      (await mcp('get_receipt', { id })).structuredContent.next,
      (await call('own.getOrder', ORDER)).statement,
      (await receiptOf({ id })).statement,
      (await gateway.admin('GET', `/receipts/${id}`)).body.statement,
      (await gateway.admin('GET', '/receipts.csv')).text.split('\n').find((line) => line.startsWith(id)),
      (await cli('receipts', 'list')).stdout.split('\n').find((line) => line.startsWith(id)),
      (await cli('receipts', 'show', id)).stdout,
    ];
    expect(shown).toEqual(shown.map(() => expect.stringContaining(STATEMENT)));
  });

  it('is not said of a native call, and adds no block to a read', async () => {
    expect(await call('plain.getOrder', ORDER)).not.toHaveProperty('statement');
    expect((await mcp('shop.getOrder', ORDER)).content).toHaveLength(1);
  });
});

it("apply refuses to change a connection's tier, even after removing it", async () => {
  expect((await applyEdited((yaml) => yaml.replace(/^ {2}own: .*\n/m, ''))).changed).toBe(true);
  expect((await applyEdited((yaml) => yaml.replace(', custody: federated', ''))).error).toMatchObject({
    code: 'invalid_workspace',
    problems: [
      {
        file: 'workspace.yaml',
        line: expect.any(Number),
        message: expect.stringMatching(/own.*fixed as federated.*new name/),
      },
    ],
  });
});

describe('disconnect', () => {
  const STOPPED = { error: { code: 'disconnected' }, receipt: { outcome: 'not_sent' } };

  it("stops calls though the broker's step fails, says so, and may be repeated", async () => {
    expect((await call('leaving.getOrder', ORDER)).receipt.outcome).toBe('succeeded');
    nango.intercept = ({ method }) => (method === 'DELETE' ? { status: 500 } : undefined);
    expect(await cli('connectors', 'disconnect', 'leaving')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^gateway +succeeded .*\nbroker +FAILED +Nango answered 500/),
    });
    expect(await call('leaving.getOrder', ORDER)).toMatchObject(STOPPED);

    nango.intercept = undefined;
    const { code, stdout } = await cli('connectors', 'disconnect', 'leaving', '--json');
    expect([code, JSON.parse(stdout)]).toMatchObject([
      0,
      { gateway: { state: 'already_done' }, broker: { state: 'done' } },
    ]);
    expect(nango.accounts.has('acme-leaving')).toBe(false);
    expect((await gateway.admin('POST', '/connections/leaving/disconnect')).body).toMatchObject({
      ok: true,
      broker: { state: 'already_done' },
    });
    await eventually(async () => {
      const changes = (await gateway.entries()).filter(({ change }) => change?.connection === 'leaving');
      expect(changes.map(({ change }) => change.action)).toEqual(['disconnected', 'account_deleted']);
    });
  });

  it('holds after a restart that loses Redis, and for the same account under a new name', async () => {
    expect((await gateway.admin('POST', '/connections/plain/disconnect')).body).toMatchObject({
      ok: true,
      broker: { state: 'none' },
    });
    nango.accounts.set('acme-leaving', { workspace_id: 'acme' });
    gateway.prefix += '-empty';
    await gateway.restart();
    expect(await call('plain.getOrder', ORDER)).toMatchObject(STOPPED);
    const { warnings } = await applyEdited((yaml) => yaml.replace('leaving:', 'back:'));
    expect(warnings).toContainEqual(
      expect.objectContaining({ message: expect.stringMatching(/back: is disconnected/) }),
    );
    expect(await call('back.getOrder', ORDER)).toMatchObject(STOPPED);
    expect(vendor.seen).toEqual([]);
  });

  it('is undone by reconnect', async () => {
    expect(await cli('connectors', 'reconnect', 'plain')).toMatchObject({
      code: 0,
      stdout: 'Reconnected plain.\n',
    });
    expect((await call('plain.getOrder', ORDER)).receipt.outcome).toBe('succeeded');
  });
});

it('a changed tier makes apply exit with 1, leaves the running version, and keeps up from starting', async () => {
  const yaml = await readFile(join(gateway.folder, 'workspace.yaml'), 'utf8');
  await writeFiles(gateway.folder, { 'workspace.yaml': yaml.replace(', custody: federated', '') });
  const refused = /workspace\.yaml:\d+:\d+: .*own.*fixed as federated/;
  expect(await cli('apply', '.')).toMatchObject({ code: 1, stdout: expect.stringMatching(refused) });
  expect((await call('own.getOrder', ORDER)).statement).toBe(STATEMENT);

  await gateway.halt();
  gateway.logs = '';
  await expect(gateway.restart()).rejects.toThrow(refused);
  expect(gateway.child.exitCode).toBe(1);
});
