import fc from 'fast-check';
import { SignJWT, UnsecuredJWT } from 'jose';
import { eventually, Issuer, Vendor } from '#libs/testkit';
import { AccessTokens, IssuerKeys, looksLikeAccessToken, originAskedFor } from './index.js';

const AUDIENCE = 'https://gateway.example.com';
const MINUTE_MS = 60_000;
const refused = (cause) => ({ body: { code: 'unauthorized', message: expect.stringContaining(cause) } });
const NOT_READY = { body: { code: 'not_ready' } };

let issuer, keys, logged, aheadMs;
const seconds = () => Math.floor(Date.now() / 1000);
const token = (claims = {}, header = {}) =>
  issuer.sign({ sub: 'ada', aud: AUDIENCE, exp: seconds() + 86_400, ...claims }, header);
const fetches = () => issuer.paths.filter((path) => path === '/jwks').length;
const breakIssuer = (status = 503, body = '') =>
  (issuer.intercept = (_, response) => response.writeHead(status).end(body));

function settings(more = {}) {
  const audience = { names: [AUDIENCE], scopes: [] };
  return {
    issuer: issuer.url,
    allowPrivate: true,
    algorithms: ['RS256'],
    groupsClaim: 'groups',
    nameClaim: 'email',
    audience,
    ...more,
  };
}

async function verify(text, more = {}) {
  const signIn = settings(more);
  return new AccessTokens(keys).verify(await text, signIn, signIn.audience);
}

beforeAll(
  async () =>
    (issuer = await Issuer.start({ accounts: { ada: { email: 'ada@example.com', groups: ['eng'] } } })),
);
afterAll(() => issuer.stop());
beforeEach(() => {
  [logged, aheadMs, issuer.intercept, issuer.paths.length] = [[], 0, undefined, 0];
  keys = new IssuerKeys({ error: (fields) => logged.push(fields.cause) }, () => performance.now() + aheadMs);
});
afterEach(() => keys.close());

describe('a token', () => {
  it('from a real sign-in says who it is', async () => {
    expect(await verify(issuer.signIn('ada', AUDIENCE))).toEqual({
      signedIn: { issuer: issuer.url, subject: 'ada', name: 'ada@example.com', client: 'cli' },
      groups: ['eng'],
      expiresAt: expect.any(Number),
    });
  });

  it.each([
    ['is not from', () => token({ iss: `${issuer.url}/` })],
    ['is not meant for', () => token({ aud: 'cli' })],
    ['is not meant for', () => token({ aud: undefined })],
    ['has expired', () => token({ exp: seconds() })],
    ['has expired', () => token({ exp: 1 })],
    ['has no usable "exp"', () => token({ exp: undefined })],
    ['is not good yet', () => token({ nbf: seconds() + 3600 })],
    ['has no usable "sub"', () => token({ sub: undefined })],
    ['has no usable "sub"', () => token({ sub: 'a\nb' })],
    ['has no usable "sub"', () => token({ sub: 'a'.repeat(256) })],
    ['is bound to a key', () => token({ cnf: { jkt: 'x' } })],
    ['is another kind of JWT', () => token({}, { typ: 'logout+jwt' })],
    ['is not signed with RS256', () => token({}, { alg: 'PS256' })],
    ['is not signed with RS256', () => new UnsecuredJWT({ iss: issuer.url }).encode()],
    [
      'is not signed with RS256',
      () => new SignJWT({ iss: issuer.url }).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.alloc(32)),
    ],
    [
      'is not signed by',
      async () => (await token()).replace(/[^.]+$/, (await token({ sub: 'ben' })).split('.')[2]),
    ],
    ['is not signed by', () => token({}, { kid: 'unknown' })],
  ])('that %s is refused (%#)', async (cause, make) => {
    await expect(verify(make())).rejects.toMatchObject(refused(cause));
  });

  it('of any shape is refused, and never fails the gateway', async () => {
    const part = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
    const often = (value) => fc.oneof(fc.constant(value), fc.jsonValue({ maxDepth: 1 }));
    const header = fc.record({ alg: often('RS256'), typ: often('JWT'), crit: often(undefined) });
    const claims = fc.oneof(fc.record({ iss: often(issuer.url) }), fc.jsonValue());
    const property = fc.asyncProperty(header, claims, async (...parts) => {
      const text = `${parts.map(part).join('.')}.AAAA`;
      expect(looksLikeAccessToken(text)).toBe(true);
      await expect(verify(text)).rejects.toMatchObject(refused('This access token'));
    });
    await fc.assert(property, { seed: 6, numRuns: 300 });
  });

  it.each([
    ['realm_access.roles', { realm_access: { roles: ['a', 7] } }, ['a']],
    ['https://example.com/groups', { 'https://example.com/groups': ['a'] }, ['a']],
    ['groups', { groups: 'a b' }, ['a b']],
    ['realm_access.roles', { realm_access: null }, []],
  ])('has its groups at %s', async (groupsClaim, claims, groups) => {
    expect((await verify(token(claims), { groupsClaim })).groups).toEqual(groups);
  });

  it('that is remembered still expires, and passes for no other audience', async () => {
    let now = Date.now();
    const [tokens, signIn, text] = [new AccessTokens(keys, () => now), settings(), await token()];
    const { expiresAt } = await tokens.verify(text, signIn, signIn.audience);
    await expect(tokens.verify(text, signIn, { names: ['admin'] })).rejects.toMatchObject(
      refused('not meant'),
    );
    now = expiresAt;
    await expect(tokens.verify(text, signIn, signIn.audience)).rejects.toMatchObject(refused('has expired'));
  });
});

describe("the issuer's keys", () => {
  it('are fetched once for many tokens, and not at all for another issuer', async () => {
    await expect(verify(token({ iss: 'https://other.example.com' }))).rejects.toMatchObject(
      refused('not from'),
    );
    expect(issuer.paths).toEqual([]);
    const text = await token();
    await Promise.all([1, 2, 3].map(() => verify(text)));
    await verify(text);
    expect(issuer.paths).toEqual(['/.well-known/openid-configuration', '/jwks']);
  });

  it('follow a rotation: a new key at once, and a withdrawn one after five minutes', async () => {
    const old = await token();
    await verify(old);
    await issuer.rotateKey();
    await verify(token());
    await verify(token({}, { kid: undefined }));
    await verify(old);
    await issuer.rotateKey({ keepOld: false });
    aheadMs = 5 * MINUTE_MS;
    await expect(verify(old)).rejects.toMatchObject(refused('is not signed by'));
  });

  it('are fetched once for a burst of unknown keys', async () => {
    await verify(token());
    const burst = await Promise.all(Array.from({ length: 20 }, (_, n) => token({}, { kid: `k${n}` })));
    const results = await Promise.allSettled(burst.map((text) => verify(text)));
    expect(results).toMatchObject(burst.map(() => ({ reason: refused('is not signed by') })));
    expect(fetches()).toBe(2);
  });

  it('serve for an hour of an outage, in which an unknown key is not ready and not refused', async () => {
    const text = await token();
    await verify(text);
    breakIssuer();
    await expect(verify(token({}, { kid: 'new' }))).rejects.toMatchObject(NOT_READY);
    aheadMs = 50 * MINUTE_MS;
    await verify(text);
    aheadMs = 60 * MINUTE_MS;
    await expect(verify(text)).rejects.toMatchObject(NOT_READY);
    issuer.intercept = undefined;
    await eventually(() => verify(text));
    expect(logged).toEqual(['it answered 503']);
  });

  it.each([
    ['it publishes no metadata', () => breakIssuer(404)],
    ['it answered 302', () => breakIssuer(302)],
    ['its answer is not JSON', () => breakIssuer(200, '<html>')],
    ['names another issuer', () => breakIssuer(200, '{"issuer":"https://other.example.com"}')],
    ['malformed', () => breakIssuer(200, JSON.stringify({ issuer: issuer.url, jwks_uri: issuer.url }))],
    ['exceeded max size', () => breakIssuer(200, ' '.repeat(300_000))],
    ['closed', () => (issuer.intercept = (request) => request.socket.end())],
  ])('are not ready when the log says "%s"', async (cause, arrange) => {
    arrange();
    await expect(verify(token())).rejects.toMatchObject(NOT_READY);
    expect(logged).toEqual([expect.stringContaining(cause)]);
  });

  it('are found by RFC 8414 too', async () => {
    const server = await Vendor.start();
    const iss = `${server.url}/tenant`;
    server.respond = ({ url }, response) =>
      url === '/.well-known/oauth-authorization-server/tenant'
        ? response.end(JSON.stringify({ issuer: iss, jwks_uri: `${issuer.url}/jwks` }))
        : response.writeHead(404).end();
    const bearer = await verify(token({ iss }), { issuer: iss }).finally(() => server.stop());
    expect(bearer.signedIn.issuer).toBe(iss);
  });

  it('are not fetched from a private address unless that is allowed', async () => {
    await verify(token());
    issuer.paths.length = 0;
    await expect(verify(token(), { allowPrivate: false })).rejects.toMatchObject(NOT_READY);
    expect([issuer.paths, logged]).toEqual([[], [expect.stringContaining('allow_private')]]);
  });
});

it('puts nothing but a host into the origin that a challenge quotes', () => {
  expect(originAskedFor({ host: '[::1]:8080' })).toBe('http://[::1]:8080');
  expect(
    originAskedFor({ host: 'a', 'x-forwarded-host': 'b:443, c', 'x-forwarded-proto': 'https, http' }),
  ).toBe('https://b');
  for (const host of ['a"b', 'a/b', 'a@b', ''])
    expect(() => originAskedFor({ host })).toThrow('is not a host');
});
