import { Egress } from '#libs/egress';
import { MockComposio, MockNango, Vendor } from '#libs/testkit';
import { askOf, brokerOf, deleteAccount, listComposioTools, vetAccount } from './index.js';

const egress = new Egress();
let vendor, mock;

beforeAll(async () => (vendor = await Vendor.start()));
afterEach(() => mock.stop());
afterAll(() => Promise.all([vendor.stop(), egress.close()]));

const linkTo = (broker, headers) => ({
  egress,
  connection: { name: 'shop', baseUrl: mock.url, allowPrivate: true, timeoutMs: 20_000, broker },
  credential: {
    putOn: async (outgoing) => void Object.assign(outgoing.headers, headers),
    scrubber() {},
    renew() {},
  },
  signal: new AbortController().signal,
});
const answering = (path, reply) => () =>
  (mock.intercept = ({ method, url }) => (`${method} ${url}`.includes(path) ? reply : undefined));

describe('Nango', () => {
  const ref = {
    name: 'nango',
    integration: 'shop',
    account: 'acme-shop',
    basePath: '',
    requestId: { header: 'shop-id', probe: '/me' },
  };
  const nango = brokerOf(ref);
  const ask = (request) => askOf(linkTo(ref, { authorization: `Bearer ${MockNango.KEY}` }))(request);

  beforeEach(async () => {
    mock = await MockNango.start(vendor.url);
    vendor.respond = (_, response) =>
      response.writeHead(200, { 'shop-id': '7', 'x-request-id': 'other' }).end();
  });

  it("passes the workspace's own account, and never fetches its credentials", async () => {
    await vetAccount(nango, ask, 'acme');
    await nango.probe(ask);
    expect(mock.seen.map(({ url }) => url)).toEqual([
      '/connections?connectionId=acme-shop',
      '/integrations/shop?include=credentials',
      '/proxy/me',
    ]);
  });

  it.each([
    [/pooled or another's/, 'account_refused', () => mock.accounts.set('acme-shop', {})],
    [
      /pooled or another's/,
      'account_refused',
      () => mock.accounts.set('acme-shop', { workspace_id: 'globex' }),
    ],
    [/no such account/, 'account_refused', () => mock.accounts.clear()],
    [/shared OAuth app/, 'account_refused', () => (mock.usesSharedApp = true)],
    [/read_credentials/, 'account_refused', answering('/integrations', { status: 200, body: { data: {} } })],
    [/refused its key/, 'secret_unavailable', answering('/connections', { status: 401 })],
    [/answered 503/, 'vendor_unreachable', answering('/integrations', { status: 503 })],
    [
      /not in the form/,
      'broker_error',
      answering('/connections', { status: 200, body: Buffer.from('<html>') }),
    ],
  ])('refuses an account: %s', async (message, code, arrange) => {
    arrange();
    await expect(vetAccount(nango, ask, 'acme')).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });

  it('finds that headers are not forwarded, and is not misled by an error, which keeps them', async () => {
    mock.forwardsHeaders = false;
    await expect(nango.probe(ask)).rejects.toThrow(/did not forward the vendor's shop-id/);
    vendor.respond = (_, response) => response.writeHead(404, { 'shop-id': '7' }).end();
    await expect(nango.probe(ask)).rejects.toThrow(/answered with 404/);
  });

  it.each([
    [400, { error: { code: 'server_error' } }, undefined, false],
    [402, { error: { code: 'plan_limit' } }, undefined, false],
    [404, { error: { code: 'unknown_provider_config' } }, undefined, false],
    [424, { error: { code: 'connection_refresh_backoff' } }, undefined, false],
    [400, { error: { code: 'base_url_override_not_allowed' } }, undefined, true],
    [500, undefined, undefined, true],
    [500, { stack: 'Error', method: 'post' }, undefined, true],
    [400, { error: { code: 'server_error' } }, 'req_1', "the vendor's"],
    [404, { error: { code: 'no_such_order' } }, undefined, "the vendor's"],
    [503, { message: 'busy' }, undefined, "the vendor's"],
  ])('reads %i %j with id %s as: may have run %s', (status, body, requestId, expected) => {
    const result = body && { encoding: 'json', body: JSON.stringify(body) };
    expect(nango.read({ kind: 'answered', status, requestId, result }).mayHaveRun ?? "the vendor's").toBe(
      expected,
    );
  });

  it("deletes only the workspace's own account, and takes its absence for done", async () => {
    expect(await deleteAccount(nango, ask, 'globex')).toMatchObject({ state: 'failed' });
    answering('DELETE', { status: 200, body: { success: false } })();
    expect(await deleteAccount(nango, ask, 'acme')).toMatchObject({ state: 'failed' });
    mock.intercept = undefined;
    expect(await deleteAccount(nango, ask, 'acme')).toMatchObject({ state: 'done' });
    expect(await deleteAccount(nango, ask, 'acme')).toMatchObject({ state: 'already_done' });
    expect(await nango.remove(ask)).toMatchObject({ state: 'already_done' });
  });
});

describe('Composio', () => {
  const ref = {
    name: 'composio',
    toolkit: 'notes',
    version: MockComposio.VERSION,
    account: 'ca_acme',
    operations: ['*'],
  };
  const composio = brokerOf(ref);
  const link = (more) => linkTo({ ...ref, ...more }, { 'x-api-key': MockComposio.KEY });
  const ask = (request) => askOf(link())(request);
  const list = (more, toolsMax = 10) =>
    listComposioTools(link(more), { timeoutMs: 20_000, toolsMax, bytesMax: 1e6 });

  beforeEach(async () => (mock = await MockComposio.start()));

  it.each([
    [{ userId: 'default' }, /pooled or another's/],
    [{ userId: 'acme', isShared: true }, /pooled or another's/],
    [{ userId: 'acme', isManaged: true }, /shared OAuth app/],
    [{ userId: 'acme', status: 'EXPIRED' }, /not active/],
  ])('refuses the account %j', async (account, message) => {
    await vetAccount(composio, ask, 'acme');
    mock.accounts.set('ca_acme', account);
    await expect(vetAccount(composio, ask, 'acme')).rejects.toThrow(message);
  });

  it("lists the chosen tools of every page, with Composio's word on each", async () => {
    const tools = await list({ operations: ['NOTES_*', '!*_GET_*'] });
    expect(tools.map(({ name, annotations }) => [name, annotations])).toEqual([
      ['NOTES_DELETE_NOTE', { readOnlyHint: false, destructiveHint: true }],
      ['NOTES_CREATE_NOTE', { readOnlyHint: false }],
      ['NOTES_LIST_NOTES', { readOnlyHint: true }],
    ]);
  });

  it('says why it cannot list', async () => {
    expect(await list({ version: '20200101_00' })).toMatch(/no tools for notes at version 20200101_00/);
    expect(await list({}, 3)).toMatch(/too many/);
    answering('/tools', {
      status: 200,
      body: { items: [{ slug: 'A', input_parameters: {} }], next_cursor: 'same' },
    })();
    expect(await list()).toMatch(/does not end/);
  });

  it("has the vendor's grant revoked, and not only hidden", async () => {
    expect(await deleteAccount(composio, ask, 'globex')).toMatchObject({ state: 'failed' });
    expect(await deleteAccount(composio, ask, 'acme')).toMatchObject({ state: 'done' });
    expect(await deleteAccount(composio, ask, 'acme')).toMatchObject({ state: 'already_done' });
    expect(mock.revoked).toEqual(['ca_acme']);
  });
});
