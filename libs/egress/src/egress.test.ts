import { getEventListeners, once } from 'node:events';
import { createServer } from 'node:net';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { RESPONSE_BYTES_MAX } from '#libs/contracts';
import { eventually, freePort, Vendor } from '#libs/testkit';
import { Plaintext } from '#libs/vault/unwrap';
import { fixedCredential } from './credential.js';
import { Egress } from './egress.js';

const SECRET = 'CANARY/q7+&z';
const LOOPBACK = [{ address: '127.0.0.1', family: 4 }];
const BEARER = { scheme: 'bearer', secret: 'TOKEN' };
const QUERY = { scheme: 'query', secret: 'TOKEN', name: 'token' };
let vendor, egress, resolve;

beforeAll(async () => (vendor = await Vendor.start()));
afterAll(() => vendor.stop());
beforeEach(() => {
  vendor.reset();
  resolve = async () => LOOPBACK;
  egress = new Egress((hostname) => resolve(hostname));
});
afterEach(() => egress.close());

function send({ request = {}, secret = SECRET, signal = new AbortController().signal, ...connection } = {}) {
  return egress.send(
    { name: 'shop', baseUrl: vendor.url, allowPrivate: true, timeoutMs: 60_000, headers: {}, ...connection },
    { method: 'GET', target: '/', headers: {}, ...request },
    connection.auth && fixedCredential(connection.auth, new Plaintext(secret)),
    signal,
  );
}

const at = (host) => vendor.url.replace('127.0.0.1', host);

function answerWith(headers, body, status = 200) {
  vendor.respond = (_, response) => response.writeHead(status, headers).end(body);
  return send({ auth: BEARER });
}

describe('the request', () => {
  it('goes out as it was built, under the base URL', async () => {
    const request = { method: 'POST', target: '/a/../%2e%2E//b?x=%2f', body: '{"n":1.50,"s":"żółw"}' };
    await send({ baseUrl: `${vendor.url}/v1/?v=2`, request });
    expect(vendor.seen).toMatchObject([
      { url: '/v1/a/../%2e%2E//b?x=%2f&v=2', body: request.body, headers: { 'user-agent': 'counterfoil' } },
    ]);
  });

  it.each([
    [BEARER, 'authorization', `Bearer ${SECRET}`],
    [{ scheme: 'basic' }, 'authorization', `Basic ${btoa(SECRET)}`],
    [{ scheme: 'basic', username: 'ann' }, 'authorization', `Basic ${btoa(`ann:${SECRET}`)}`],
    [{ scheme: 'header', name: 'X-Key', prefix: 'Key ' }, 'x-key', `Key ${SECRET}`],
  ])('carries the credential of %j over any other', async (auth, name, value) => {
    await send({ auth, headers: { [name]: 'fixed' }, request: { headers: { [name]: 'argument' } } });
    expect(vendor.seen[0].headers[name]).toBe(value);
  });

  it('carries a query credential in place of any of its name', async () => {
    await send({ auth: QUERY, request: { target: '/?token=a&tokens=b%2f&%74oken&TOKEN=c&token%5Bx%5D=d' } });
    expect(vendor.seen[0].url).toBe('/?tokens=b%2f&token=CANARY%2Fq7%2B%26z');
  });

  it('lets no argument set a fixed header, the host or the length', async () => {
    const headers = { 'x-version': '1', host: 'other', 'content-length': '1', 'user-agent': 'mine' };
    await send({ headers: { 'x-version': '2' }, request: { method: 'PUT', headers, body: 'abc' } });
    expect(vendor.seen[0].headers).toMatchObject({
      'x-version': '2',
      host: new URL(vendor.url).host,
      'content-length': '3',
      'user-agent': 'mine',
    });
  });

  it.each([307, 503])('is sent once when the answer is %i', async (status) => {
    expect(await answerWith({ location: '/elsewhere' }, '', status)).toEqual({ kind: 'answered', status });
    expect(vendor.seen).toHaveLength(1);
  });

  it('shares one listener with the other calls under its signal', async () => {
    const { signal } = new AbortController();
    await Promise.all(Array.from({ length: 12 }, () => send({ signal })));
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
  });
});

describe('not_sent', () => {
  const expectNotSent = (exchange, code, reason) => {
    expect(exchange).toEqual({ kind: 'not_sent', code, reason: expect.stringMatching(reason) });
    expect(exchange.reason).not.toMatch(/CANARY|127\.0|vendor\.test/);
    expect(vendor.seen).toEqual([]);
  };

  it.each(['CANARY\n', 'CANARY\r\nx: y', 'CANARY🐢'])('for the secret %j in a header', async (secret) => {
    expectNotSent(await send({ auth: BEARER, secret }), 'secret_unavailable', /TOKEN holds a line break/);
  });

  it('for a header that HTTP does not allow', async () => {
    expectNotSent(await send({ request: { headers: { note: 'a\nb' } } }), 'invalid_arguments', /header/);
  });

  it.each(['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]', 'vendor.test'])(
    'for %s without allow_private',
    async (host) => {
      expectNotSent(
        await send({ baseUrl: at(host), allowPrivate: false }),
        'address_refused',
        /allow_private/,
      );
    },
  );

  it('for a guarded connection, though an unguarded one has a socket open', async () => {
    const lookups = [];
    resolve = async (hostname) => (lookups.push(hostname), LOOPBACK);
    expect(await send({ baseUrl: at('vendor.test') })).toMatchObject({ status: 200 });
    expect(lookups).toEqual(['vendor.test']);
    vendor.reset();
    expectNotSent(
      await send({ baseUrl: at('vendor.test'), allowPrivate: false }),
      'address_refused',
      /public/,
    );
  });

  it('for a name that does not resolve', async () => {
    resolve = (hostname) => Promise.reject(Object.assign(new Error(hostname), { code: 'ENOTFOUND' }));
    expectNotSent(await send({ baseUrl: at('vendor.test'), auth: QUERY }), 'vendor_unreachable', /resolve/);
  });

  it('for a closed port', async () => {
    const baseUrl = `http://127.0.0.1:${await freePort()}`;
    expectNotSent(await send({ baseUrl, auth: QUERY }), 'vendor_unreachable', /refused/);
  });

  it('for a failed TLS handshake', async () => {
    expectNotSent(await send({ baseUrl: vendor.url.replace('http', 'https') }), 'vendor_unreachable', /TLS/);
  });

  it('for a signal that is already aborted', async () => {
    expectNotSent(await send({ signal: AbortSignal.abort() }), 'vendor_unreachable', /stopping/);
  });

  it.each(['timeout', 'abort'])(
    'after a %s, and stays unwritten when the socket then opens',
    async (cause) => {
      const server = createServer().listen(0, '127.0.0.1');
      await once(server, 'listening');
      let release;
      const held = new Promise((done) => (release = done));
      resolve = () => held;
      const stop = new AbortController();
      const baseUrl = `http://vendor.test:${server.address().port}`;
      const sending = send({ baseUrl, signal: stop.signal, timeoutMs: cause === 'timeout' ? 10 : 60_000 });
      if (cause === 'abort') stop.abort();
      expectNotSent(await sending, 'vendor_unreachable', /10 ms|stopping/);

      release(LOOPBACK);
      const [socket] = await once(server, 'connection');
      await once(socket.resume(), 'close');
      server.close();
      expect(socket.bytesRead).toBe(0);
    },
  );
});

describe('unknown', () => {
  it('when a kept socket drops after the request, which is not sent again', async () => {
    await send();
    vendor.respond = (_, response) => response.destroy();
    expect(await send({ auth: QUERY })).toEqual({
      kind: 'unknown',
      reason: 'the vendor closed the connection',
    });
    expect(vendor.seen).toHaveLength(2);
  });

  it('when only an interim status came', async () => {
    vendor.respond = (_, response) => response.socket.end('HTTP/1.1 103 Early Hints\r\n\r\n');
    expect(await send()).toMatchObject({ kind: 'unknown' });
  });

  it('when the signal aborts a request that is out', async () => {
    const stop = new AbortController();
    vendor.respond = () => stop.abort();
    expect(await send({ signal: stop.signal })).toEqual({
      kind: 'unknown',
      reason: 'the gateway was stopping',
    });
  });
});

describe('the answer', () => {
  it.each([
    ['application/json; charset=UTF-8', '\ufeff{"n":9007199254740993}\n', 'json', '{"n":9007199254740993}'],
    ['application/problem+json', '"no"', 'json', '"no"'],
    ['text/plain', '[1.50]', 'json', '[1.50]'],
    ['text/plain', '42', 'text', '42'],
    ['application/json', '{"a":1},"receipt":{}', 'text', '{"a":1},"receipt":{}'],
    ['text/csv; charset=iso-8859-1', Buffer.from('é', 'latin1'), 'text', 'é'],
    ['application/json', Buffer.from([0x22, 0xff, 0x22]), 'base64', 'Iv8i'],
    ['image/png', 'abc', 'base64', 'YWJj'],
  ])('reads %s %j as %s', async (type, sent, encoding, body) => {
    const { result } = await answerWith({ 'content-type': type }, sent);
    expect(result).toEqual({ encoding, mediaType: type.split(';')[0], body });
  });

  describe.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
  ])('in %s', (coding, compress) => {
    const headers = { 'content-encoding': coding };

    it('is decompressed, then scrubbed', async () => {
      expect((await answerWith(headers, compress(`bad ${SECRET}`))).result.body).toBe('bad [redacted]');
    });

    it('has a fault when it is damaged or grows past the limit', async () => {
      expect((await answerWith(headers, compress('abc').subarray(0, 5))).bodyFault).toMatch(/badly/);
      expect((await answerWith(headers, compress(Buffer.alloc(RESPONSE_BYTES_MAX + 1)))).bodyFault).toMatch(
        /8 MiB/,
      );
    });
  });

  it('may be as large as the limit, and no larger', async () => {
    const json = JSON.stringify([SECRET.padEnd(RESPONSE_BYTES_MAX - 4, '.')]);
    expect((await answerWith({}, json)).result.body.slice(0, 14)).toBe('["[redacted]..');
    expect(await answerWith({}, `${json} `, 201)).toEqual({
      kind: 'answered',
      status: 201,
      bodyFault: 'its answer is larger than 8 MiB',
    });
  });

  it('keeps its status when the body is cut short', async () => {
    vendor.respond = (_, response) => response.socket.end('HTTP/1.1 201 OK\r\ncontent-length: 9\r\n\r\n{');
    expect(await send()).toEqual({ kind: 'answered', status: 201, bodyFault: 'its answer was cut short' });
  });

  it('is not waited for past the timeout, however steadily it trickles', async () => {
    vendor.respond = (_, response) => {
      const drip = setInterval(() => response.write('.'), 5);
      response.on('close', () => clearInterval(drip));
    };
    // On a busy machine the time can run out before the status arrives.
    await eventually(async () => expect((await send({ timeoutMs: 200 })).bodyFault).toMatch(/200 ms/));
  });

  it('has the secret scrubbed from headers and binary bodies', async () => {
    const headers = { 'x-request-id': `é${'.'.repeat(190)}${SECRET}`, 'content-type': SECRET };
    expect(await answerWith(headers, Buffer.from(`\xff${SECRET}`, 'latin1'), 404)).toEqual({
      kind: 'answered',
      status: 404,
      requestId: `?${'.'.repeat(190)}[redacted`,
      result: { encoding: 'base64', body: btoa('\xff[redacted]') },
    });
  });

  it.each([
    ['7', 7000],
    ['9'.repeat(400), 86_400_000],
    ['Sun, 06 Nov 1994 08:49:37 GMT', 0],
    ['Fri, 01 Jan 2100 00:00:00 GMT', 86_400_000],
    ['-1', undefined],
  ])('reads Retry-After (%#)', async (header, waitMs) => {
    expect((await answerWith({ 'retry-after': header }, '', 429)).retryAfterMs).toBe(waitMs);
  });
});
