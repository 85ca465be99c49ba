import { createHash } from 'node:crypto';
import { jest } from '@jest/globals';
import { decodeJwt, SignJWT, UnsecuredJWT } from 'jose';
import { newId } from '#libs/contracts';
import { RedisKeyCache } from '#libs/store';
import { eventually, freePort, testLink, Vendor } from '#libs/testkit';
import {
  bearerOf,
  controlLookup,
  hashKey,
  isServiceToken,
  KeyResolver,
  mintKey,
  sameToken,
  signServiceToken,
} from './index.js';

const SECRET = 's'.repeat(32);
const PARTIES = { from: 'edge', to: 'control' };
const UNAUTHORIZED = { body: { code: 'unauthorized' } };
const NOT_READY = { body: { code: 'not_ready' } };

it('mints keys that name their environment, and stores their SHA-256', () => {
  const key = mintKey('prod');
  expect(key).toMatch(/^cf_live_[0-9a-f]{64}$/);
  expect(mintKey('test')).toMatch(/^cf_test_[0-9a-f]{64}$/);
  expect(mintKey('prod')).not.toBe(key);
  expect(hashKey(key)).toBe(createHash('sha256').update(key).digest('hex'));
});

it.each([
  ['Bearer abc', 'abc'],
  ['bearer  abc', 'abc'],
  ['Bearer a b', undefined],
  ['Bearer ', undefined],
  ['Basic abc', undefined],
  [undefined, undefined],
])('finds in the header %j the token %j', (header, token) => {
  expect(bearerOf(header)).toBe(token);
});

it('compares tokens of any length', () => {
  expect(['abc', 'abd', 'ab', ''].map((given) => sameToken(given, 'abc'))).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

describe('a service token', () => {
  const now = () => Math.floor(Date.now() / 1000);
  const claims = (more) => ({ iss: 'edge', aud: 'control', iat: now(), exp: now() + 60, ...more });
  const signed = (more, alg = 'HS256', secret = SECRET) =>
    new SignJWT(claims(more)).setProtectedHeader({ alg }).sign(Buffer.from(secret));

  it('is good for a minute', async () => {
    const token = await signServiceToken(SECRET, PARTIES);
    expect(await isServiceToken(SECRET, token, PARTIES)).toBe(true);
    expect(await isServiceToken(SECRET, await signed(), PARTIES)).toBe(true);
    expect(decodeJwt(token).exp - decodeJwt(token).iat).toBeLessThanOrEqual(61);
  });

  it.each([
    ['from another service', () => signed({ iss: 'meter' })],
    ['for another service', () => signed({ aud: 'dispatch' })],
    ['that has expired', () => signed({ exp: now() - 10 })],
    ['that is old, whatever it says of its end', () => signed({ iat: now() - 70, exp: undefined })],
    ['with no time of issue', () => signed({ iat: undefined })],
    ['under another secret', () => signed({}, 'HS256', 'x'.repeat(32))],
    ['under another algorithm', () => signed({}, 'HS512')],
    ['with no signature', () => new UnsecuredJWT(claims()).encode()],
    ['that is no JWT', () => 'nonsense'],
  ])('%s is refused', async (_, token) => {
    expect(await isServiceToken(SECRET, await token(), PARTIES)).toBe(false);
  });
});

describe('KeyResolver', () => {
  let link, cache, control, key, record;
  const replica = (over = cache, url = control.url) => new KeyResolver(over, controlLookup(url, SECRET));
  const controlSays = (body, status = 200) => {
    control.respond = (_, response) => response.writeHead(status).end(JSON.stringify(body));
  };

  beforeAll(async () => {
    [link, control] = await Promise.all([testLink(), Vendor.start()]);
    cache = new RedisKeyCache(link);
  });
  afterAll(() => (link.close(), control.stop()));
  beforeEach(() => {
    control.reset();
    key = mintKey('prod');
    record = {
      format: 1,
      id: newId('key'),
      workspace: 'acme',
      partition: 0,
      agent: 'a',
      env: 'prod',
      revoked: false,
    };
  });

  it('asks control once, by hash and under a service token, and then every replica finds it in Redis', async () => {
    controlSays({ key: record });
    const resolver = replica();
    expect(await Promise.all([resolver.resolve(key), resolver.resolve(key)])).toEqual([record, record]);
    expect(await replica().resolve(key)).toEqual(record);
    expect(control.seen).toMatchObject([{ url: `/internal/v1/keys/${hashKey(key)}` }]);
    expect(await isServiceToken(SECRET, bearerOf(control.seen[0].headers.authorization), PARTIES)).toBe(true);
  });

  it('asks nobody about what cannot be a key', async () => {
    const find = jest.fn();
    for (const bearer of [undefined, '', key.slice(0, -1), `${key}\n`, key.toUpperCase()])
      await expect(replica({ find }).resolve(bearer)).rejects.toMatchObject(UNAUTHORIZED);
    expect([find.mock.calls, control.seen]).toEqual([[], []]);
  });

  it('refuses a key that control does not know, or has revoked', async () => {
    for (const answer of [null, { ...record, revoked: true }]) {
      controlSays({ key: answer });
      await expect(replica().resolve(key)).rejects.toMatchObject(UNAUTHORIZED);
    }
  });

  it('refuses a revoked key within a second, however busy the key is', async () => {
    await cache.put(hashKey(key), record);
    const resolver = replica();
    await resolver.resolve(key);
    await cache.put(hashKey(key), { ...record, revoked: true });
    const revokedAt = performance.now();
    let acceptedAt = revokedAt;
    await eventually(async () => {
      const askedAt = performance.now();
      const using = resolver.resolve(key).then(() => (acceptedAt = askedAt));
      await expect(using).rejects.toMatchObject(UNAUTHORIZED);
    });
    expect(acceptedAt - revokedAt).toBeLessThan(1000);
  });

  it('lets a revocation beat a lookup that was already under way', async () => {
    control.respond = async (_, response) => {
      await cache.put(hashKey(key), { ...record, revoked: true });
      response.end(JSON.stringify({ key: record }));
    };
    await expect(replica().resolve(key)).rejects.toMatchObject(UNAUTHORIZED);
    await expect(replica().resolve(key)).rejects.toMatchObject(UNAUTHORIZED);
  });

  it.each([
    [404, { key: null }],
    [401, { error: {} }],
    [200, {}],
    [200, { key: { format: 2 } }],
    [200, undefined],
  ])('is not ready when control answers %d %j, and does not remember it', async (status, body) => {
    const resolver = replica();
    controlSays(body, status);
    await expect(resolver.resolve(key)).rejects.toMatchObject(NOT_READY);
    controlSays({ key: record });
    expect(await resolver.resolve(key)).toEqual(record);
  });

  it('is not ready when control is down or silent, or Redis is away', async () => {
    const down = `http://127.0.0.1:${await freePort()}`;
    await expect(replica(cache, down).resolve(key)).rejects.toMatchObject(NOT_READY);
    control.respond = () => undefined;
    await expect(replica().resolve(key)).rejects.toMatchObject(NOT_READY);
    const closed = await testLink();
    closed.close();
    await expect(replica(new RedisKeyCache(closed)).resolve(key)).rejects.toMatchObject(NOT_READY);
  });

  it('bounds its lookups of unknown keys, and serves known ones meanwhile', async () => {
    await cache.put(hashKey(key), record);
    const waiting = [];
    const resolver = new KeyResolver(cache, () => new Promise((resolve) => waiting.push(resolve)));
    const unknown = Promise.allSettled(Array.from({ length: 64 }, () => resolver.resolve(mintKey('prod'))));
    await eventually(() => expect(waiting).toHaveLength(64));
    await expect(resolver.resolve(mintKey('prod'))).rejects.toMatchObject(NOT_READY);
    expect(await resolver.resolve(key)).toEqual(record);
    for (const answer of waiting) answer(undefined);
    for (const { reason } of await unknown) expect(reason).toMatchObject(UNAUTHORIZED);
  });
});
