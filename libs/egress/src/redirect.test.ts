import { freePort, Vendor } from '#libs/testkit';
import { Plaintext } from '#libs/vault/unwrap';
import { Egress, fixedCredential } from './index.js';
import { hopAfter } from './redirect.js';

const SECRET = 'CANARY-redirect-7f3a';
const BEARER = { scheme: 'bearer', secret: 'TOKEN' };
const QUERY = { scheme: 'query', secret: 'TOKEN', name: 'token' };
const POST = { method: 'POST', body: '{"n":1}', headers: { 'content-type': 'application/json' } };
let vendor, other, egress;

beforeAll(async () => {
  [vendor, other] = await Promise.all([Vendor.start(), Vendor.start()]);
  egress = new Egress();
});
afterAll(() => Promise.all([egress.close(), vendor.stop(), other.stop()]));
beforeEach(() => [vendor, other].forEach((each) => each.reset()));

function send({ request = {}, repeatable = 'read', auth = BEARER, ...connection } = {}) {
  return egress.send(
    { baseUrl: vendor.url, allowPrivate: true, timeoutMs: 60_000, headers: { 'x-team': 'a' }, ...connection },
    { method: 'GET', target: '/old', headers: {}, ...request },
    fixedCredential(auth, new Plaintext(SECRET)),
    new AbortController().signal,
    { repeatable },
  );
}

function moves(status, location, then = Vendor.echo) {
  vendor.respond = (seen, response) =>
    seen.url.startsWith('/old')
      ? response.writeHead(status, location && { location }).end()
      : then(seen, response);
}

const requests = ({ seen }) => seen.map(({ method, url, body }) => `${method} ${url} ${body}`.trim());

it.each([301, 302, 303, 307, 308])('follows a read through a %i, with its credential', async (status) => {
  moves(status, 'new?a=1#top');
  expect(await send({ auth: QUERY })).toMatchObject({ status: 200, redirects: 1 });
  expect(requests(vendor)).toEqual([`GET /old?token=${SECRET}`, `GET /new?a=1&token=${SECRET}`]);
});

it("shows another of the connection's hosts no credential, nor the first host after it", async () => {
  moves(302, `${other.url}/file`);
  other.respond = (_, response) => response.writeHead(302, { location: `${vendor.url}/back` }).end();
  expect(await send({ hosts: [other.url] })).toMatchObject({ status: 200, redirects: 2 });
  for (const { headers } of [other.seen[0], vendor.seen[1]])
    expect(Object.keys(headers).sort()).toEqual(['connection', 'host', 'user-agent']);
});

it.each([
  [/outside the connection's "hosts"/, () => other.url, false],
  [/show the credential/, () => `${other.url}/?token=${SECRET}`, true],
  [/no usable address/, () => other.url.replace('//', '//me:pw@'), true],
  [/no usable address/, () => other.url.replace('http', 'ftp'), true],
  [/no usable address/, () => undefined, true],
  [/circle/, () => '/old', true],
])('stops where %s', async (reason, locationOf, isListed) => {
  moves(302, locationOf());
  const answer = await send({ hosts: isListed ? [other.url] : [] });
  expect(answer).toEqual({ kind: 'answered', status: 302, unfollowed: expect.stringMatching(reason) });
  expect([vendor.seen.length, other.seen.length]).toEqual([1, 0]);
});

it('keeps the redirect where its address cannot be reached, since the first request was sent', async () => {
  const closed = `http://127.0.0.1:${await freePort()}`;
  moves(302, closed);
  expect(await send({ hosts: [closed] })).toMatchObject({
    status: 302,
    unfollowed: expect.stringMatching(/refused/),
  });
});

it('follows five, and no more', async () => {
  vendor.respond = ({ url }, response) => response.writeHead(302, { location: `${url}x` }).end();
  expect(await send()).toMatchObject({
    status: 302,
    redirects: 5,
    unfollowed: expect.stringMatching(/after 5/),
  });
  expect(vendor.seen).toHaveLength(6);
});

it('never goes from https to http', () => {
  const outgoing = { origin: 'https://a.example', path: '/', method: 'GET', headers: {} };
  const hop = { outgoing, repeatable: 'read', isHome: true, trail: [] };
  const connection = { baseUrl: outgoing.origin, hosts: ['http://b.example'] };
  expect(hopAfter(hop, { status: 302, location: 'http://b.example/' }, connection, () => undefined)).toMatch(
    /to http/,
  );
});

describe('a write', () => {
  it.each([
    [301, 'never', POST],
    [302, 'keyed', POST],
    [307, 'never', POST],
    [308, 'never', POST],
    [303, 'never', { method: 'GET' }],
  ])('is not sent again after a %i (%s)', async (status, repeatable, request) => {
    moves(status, '/new');
    expect(await send({ request, repeatable })).toMatchObject({
      status,
      unfollowed: 'that could repeat its effect',
    });
    expect(vendor.seen).toHaveLength(1);
  });

  it("follows a 307 under the vendor's key, on the same origin only", async () => {
    moves(307, '/new');
    expect(await send({ request: POST, repeatable: 'keyed' })).toMatchObject({ status: 200 });
    expect(requests(vendor)).toEqual(['POST /old {"n":1}', 'POST /new {"n":1}']);
    moves(307, other.url);
    expect(await send({ request: POST, repeatable: 'keyed', hosts: [other.url] })).toMatchObject({
      status: 307,
    });
    expect(other.seen).toEqual([]);
  });

  it('has its result fetched after a 303', async () => {
    moves(303, '/result');
    expect(await send({ request: POST, repeatable: 'never' })).toMatchObject({ status: 200, redirects: 1 });
    expect(requests(vendor)).toEqual(['POST /old {"n":1}', 'GET /result']);
    expect(vendor.seen[1].headers['content-type']).toBeUndefined();
  });

  it.each([
    ['is refused', (_, response) => response.writeHead(404).end()],
    ['is dropped', (_, response) => response.destroy()],
  ])('keeps its 303 where the fetch %s, since the work may be done', async (_, then) => {
    moves(303, '/result', then);
    expect(await send({ request: POST, repeatable: 'never' })).toMatchObject({
      kind: 'answered',
      status: 303,
    });
  });
});
