import { deflateRawSync, gzipSync } from 'node:zlib';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { RESPONSE_BYTES_MAX } from '#libs/contracts';
import { eventually, Gateway, Vendor } from '#libs/testkit';
import { BANK_TOKEN, bankFiles } from './support/bank.js';
import { send } from './support/effects.js';

const JSON_TYPE = { 'content-type': 'application/json' };
let vendor, files, gateway, key;

beforeAll(async () => {
  [vendor, files] = await Promise.all([Vendor.start(), Vendor.start()]);
  gateway = await Gateway.start({
    files: bankFiles(vendor.url, { hosts: [files.url] }),
    env: { BANK_TOKEN, COUNTERFOIL_LOG_LEVEL: 'debug' },
  });
  ({ key } = await gateway.createKey('support'));
});
afterAll(() => Promise.all([gateway?.stop(), vendor.stop(), files.stop()]));
beforeEach(() => [vendor, files].forEach((each) => each.reset()));

const receiptOf = async ({ id }) => (await gateway.edge(key, 'GET', `/v1/receipts/${id}`)).body;
const status =
  (code, headers = {}) =>
  (response) =>
    send(response, code, {}, headers);
const drop = (response) => response.destroy();

/** Answers each request with the next of `steps`, and stays at the last. Gives the times of the requests. */
function script(...steps) {
  const times = [];
  vendor.respond = (_, response) => (steps[times.push(performance.now()) - 1] ?? steps.at(-1))(response);
  return times;
}

describe.each([
  ['SDK 1', Client1, Transport1, {}],
  ['SDK 2', Client, StreamableHTTPClientTransport, { versionNegotiation: { mode: 'auto' } }],
])('%s', (_, SdkClient, Transport, options) => {
  let client;

  beforeAll(async () => {
    client = new SdkClient({ name: 'test', version: '1' }, options);
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    await client.connect(new Transport(new URL('/mcp', gateway.url), { requestInit }));
    // From the list, a client learns what it will hold results to.
    await client.listTools();
  });
  afterAll(() => client.close());

  async function openCase(code, headers, body) {
    script((response) => response.writeHead(code, headers).end(body));
    const result = await client.callTool({ name: 'desk__openCase', arguments: {} });
    const receipt = await receiptOf(result._meta['counterfoil/receipt']);
    expect([result.isError, receipt.outcome, vendor.seen.length]).toEqual([false, 'succeeded', 1]);
    return { ...result, receipt };
  }

  it.each([
    [{ closed_on: null }, undefined],
    [{ opened_on: null }, 'body.opened_on must be string'],
  ])('gets %j as it came, and the receipt notes any mismatch', async (body, mismatch) => {
    const { structuredContent, receipt } = await openCase(200, JSON_TYPE, JSON.stringify(body));
    expect([structuredContent, receipt.schemaMismatch]).toEqual([body, mismatch]);
  });

  it.each([
    ['no body', 204, {}, '', { text: expect.stringContaining('no body') }],
    [
      'an empty gzip',
      200,
      { 'content-encoding': 'gzip' },
      gzipSync(''),
      { text: expect.stringContaining('no body') },
    ],
    ['an image', 200, { 'content-type': 'image/png' }, Buffer.of(0x89, 0), { type: 'image', data: 'iQA=' }],
    ['a file', 200, { 'content-type': 'application/pdf' }, Buffer.of(0xff), { resource: { blob: '/w==' } }],
    ['raw deflate', 200, { 'content-encoding': 'deflate' }, deflateRawSync('[1.50]'), { text: '[1.50]' }],
    [
      'two codings',
      200,
      { 'content-encoding': 'deflate, gzip' },
      gzipSync(deflateRawSync('ok')),
      { text: 'ok' },
    ],
    [
      'word of a body past the limit',
      200,
      { 'content-encoding': 'gzip' },
      gzipSync(Buffer.alloc(RESPONSE_BYTES_MAX + 1)),
      { text: expect.stringMatching(/succeeded.*8 MiB/) },
    ],
  ])('gets %s', async (_name, code, headers, body, content) => {
    expect((await openCase(code, headers, body)).content).toMatchObject([content]);
  });
});

describe('a redirect', () => {
  it("is followed to one of the connection's hosts, without the credential", async () => {
    script(status(302, { location: `${files.url}/blob` }));
    const { result, receipt } = (await gateway.call(key, 'desk.getCase')).body;
    expect(result.url).toBe('/blob');
    expect(files.seen[0].headers.authorization).toBeUndefined();
    expect(await receiptOf(receipt)).toMatchObject({ outcome: 'succeeded', redirects: 1 });
  });

  it.each([
    ['bank.getCase', 302, 'failed', /outside the connection's "hosts"/],
    ['desk.openCase', 307, 'failed', /could repeat its effect/],
    ['desk.openCase', 302, 'unknown', /may have taken effect/],
  ])('of %s by %i is not, and ends %s', async (tool, code, outcome, message) => {
    script(status(code, { location: files.url }));
    const { body } = await gateway.call(key, tool);
    expect(body).toMatchObject({ receipt: { outcome }, error: { message: expect.stringMatching(message) } });
    expect([vendor.seen.length, files.seen.length]).toEqual([1, 0]);
  });
});

describe('a retry', () => {
  it('of a read waits as long as Retry-After says, and leaves one receipt', async () => {
    const times = script(drop, status(429, { 'retry-after': '1' }), status(200));
    const { receipt } = (await gateway.call(key, 'desk.getCase')).body;
    expect(await receiptOf(receipt)).toMatchObject({
      outcome: 'succeeded',
      tries: 3,
      positions: [expect.any(Number)],
    });
    expect(times[2] - times[1]).toBeGreaterThan(990);
  });

  it.each([
    [429, () => ({ 'retry-after': '120' })],
    [
      403,
      () => ({ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${Math.floor(Date.now() / 1000) + 120}` }),
    ],
  ])('is left to the agent where a %i asks for a long wait', async (code, headersOf) => {
    script(status(code, headersOf()));
    const { error } = (await gateway.call(key, 'desk.getCase')).body;
    expect([error.retryable, error.retryAfterMs > 60_000, vendor.seen.length]).toEqual([true, true, 1]);
  });

  it("of a write goes under the vendor's key", async () => {
    script(status(503), status(200));
    const { receipt } = (await gateway.call(key, 'bank.pay')).body;
    expect(receipt.outcome).toBe('succeeded');
    expect(vendor.seen.map(({ headers }) => headers['idempotency-key'])).toEqual([receipt.id, receipt.id]);
  });

  it.each([
    [status(503, { 'retry-after': '0' }), 'unknown'],
    [status(429, { 'retry-after': '0' }), 'failed'],
    [drop, 'unknown'],
    [status(200), 'succeeded'],
  ])('never rests on a key that only the spec declares (%#)', async (step, outcome) => {
    script(step);
    const { receipt } = (await gateway.call(key, 'desk.pay')).body;
    expect(receipt.outcome).toBe(outcome);
    expect(vendor.seen.map(({ headers }) => headers['idempotency-key'])).toEqual([receipt.id]);
  });

  it('is not made for a key that was revoked meanwhile', async () => {
    const doomed = await gateway.createKey('support');
    script(async (response) => {
      await gateway.admin('DELETE', `/keys/${doomed.id}`);
      await eventually(async () =>
        expect((await gateway.edge(doomed.key, 'GET', '/v1/tools')).status).toBe(401),
      );
      status(503)(response);
    });
    expect((await gateway.call(doomed.key, 'desk.getCase')).body.error.vendorStatus).toBe(503);
    expect(vendor.seen).toHaveLength(1);
  });

  it('does not count against the breaker: five calls open it', async () => {
    script(status(503));
    const codes = [];
    for (let n = 0; n < 6; n++) codes.push((await gateway.call(key, 'frail.getCase')).body.error.code);
    expect(codes).toEqual([...Array(5).fill('vendor_error'), 'breaker_open']);
    expect(vendor.seen).toHaveLength(15);
  });
});

it('shows a query credential nowhere, when the vendor answers 404, redirects or drops the connection', async () => {
  const echo = (code) => (response) => {
    const url = vendor.seen.at(-1).url;
    response.writeHead(code, { location: files.url + url, 'x-request-id': url }).end(`cannot GET ${url}`);
  };
  const texts = [];
  for (const step of [echo(404), echo(302), drop]) {
    script(step);
    const { text, body } = await gateway.call(key, 'legacy.getCase');
    expect(body.error).toBeDefined();
    texts.push(text, JSON.stringify(await receiptOf(body.receipt)));
    await eventually(() => expect(gateway.logs).toContain(body.receipt.id));
  }
  expect(vendor.seen.map(({ url }) => url)).toEqual(Array(5).fill(`/case?token=${BANK_TOKEN}`));
  texts.push(gateway.logs, JSON.stringify(await gateway.entries()));
  expect(texts.join()).not.toContain('CANARY');
});
