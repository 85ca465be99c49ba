import { readFile, rm } from 'node:fs/promises';
import fc from 'fast-check';
import { NotReady } from '#libs/contracts';
import { capturedLog, certify, eventually, LocalRedis, scratchFolder, tlsConfigOf } from '#libs/testkit';
import { parseAddress } from './address.js';
import { readRedisAccess, RedisLink } from './index.js';

const PASSWORD = 'CANARY/p@ss,w#rd';
const WRONG = 'CANARY-wrong';
let folder, ca, server, client, otherCa, stranger;

beforeAll(async () => {
  folder = await scratchFolder();
  [ca, otherCa] = await Promise.all([certify(folder, 'ca'), certify(folder, 'other-ca')]);
  [server, client, stranger] = await Promise.all([
    certify(folder, 'server', ca),
    certify(folder, 'client', ca),
    certify(folder, 'stranger', otherCa),
  ]);
});
afterAll(() => rm(folder, { recursive: true }));

const presenting = ({ cert, key }) => ({ COUNTERFOIL_REDIS_CERT: cert, COUNTERFOIL_REDIS_KEY: key });

describe('settings', () => {
  it('reads any password that is percent-encoded, before any number of hosts', () => {
    const ports = fc.array(fc.integer({ min: 1, max: 65_535 }), { minLength: 1, maxLength: 4 });
    fc.assert(
      fc.property(fc.string({ unit: 'grapheme', minLength: 1 }), ports, (password, listed) => {
        const endpoints = listed.map((port, at) => ({ host: at % 2 ? '::1' : `node-${at}`, port }));
        const hosts = endpoints.map(({ host, port }) => `${host === '::1' ? '[::1]' : host}:${port}`);
        expect(parseAddress(`rediss://app:${encodeURIComponent(password)}@${hosts.join()}/2`)).toMatchObject({
          endpoints,
          password,
          username: 'app',
          secure: true,
          db: 2,
        });
      }),
      { seed: 1 },
    );
  });

  it('takes PEM in place of a path, with CRLF too', async () => {
    const pem = (await readFile(ca.cert, 'utf8')).replaceAll('\n', '\r\n');
    expect(readRedisAccess({ REDIS_URL: 'rediss://a', COUNTERFOIL_REDIS_CA: pem }).tls.ca).toBe(pem);
  });

  it.each([
    ['REDIS_URL is not set', () => ({ REDIS_URL: '' })],
    ['REDIS_URL must be redis://…', () => ({ REDIS_URL: `http://:${WRONG}@a` })],
    ['Percent-encode', () => ({ REDIS_URL: `redis://:${WRONG}/x@a` })],
    ['lists an empty host', () => ({ REDIS_URL: 'redis://a,,b' })],
    ['REDIS_URL must be rediss://…', () => ({ REDIS_URL: 'redis://a', COUNTERFOIL_REDIS_CA: ca.cert })],
    ['_CA names a file that cannot be read (ENOENT)', () => ({ COUNTERFOIL_REDIS_CA: `${folder}/${WRONG}` })],
    ['_CA must hold a certificate', () => ({ COUNTERFOIL_REDIS_CA: ca.key })],
    ['must be set together', () => ({ COUNTERFOIL_REDIS_CERT: client.cert })],
    ['_KEY is not the key of', () => presenting({ cert: client.cert, key: stranger.key })],
    ['_REPLICAS must be a whole number', () => ({ COUNTERFOIL_REDIS_REPLICAS: 'one' })],
  ])('refuses with "%s"', (message, env) => {
    const read = () => readRedisAccess({ REDIS_URL: 'rediss://a', ...env() });
    expect(read).toThrow(message);
    expect(read).not.toThrow('CANARY');
  });
});

describe.each([
  ['one server', false],
  ['a Cluster', true],
])('%s with TLS, client certificates and users', (_, cluster) => {
  let redis;
  const urlOf = (credentials, host = 'localhost') =>
    redis.url.replaceAll('127.0.0.1', host).replace('//', `//${credentials}`);
  const accessOf = (env = {}) =>
    readRedisAccess({
      REDIS_URL: urlOf(`:${encodeURIComponent(PASSWORD)}@`),
      COUNTERFOIL_REDIS_CA: ca.cert,
      ...presenting(client),
      ...env,
    });

  beforeAll(async () => {
    const config = {
      ...tlsConfigOf(ca, server),
      requirepass: PASSWORD,
      user: ['app', 'on', '>its-own', '~*', '+@all'],
    };
    redis = await LocalRedis.start({ cluster, config });
  });
  afterAll(() => redis?.stop());

  it.each([
    ['the default user', () => ({})],
    ['a named user', () => ({ REDIS_URL: urlOf('app:its-own@') })],
  ])('serves %s, on every kind of connection', async (name, env) => {
    const link = await RedisLink.open(accessOf(env()), 30_000);
    const keys = [0, 1, 2, 3].map((partition) => link.keys.partition(partition, 'greeting'));
    const readers = keys.map((key) => link.forWaiting(key));
    try {
      for (const [at, key] of keys.entries()) {
        await link.run((each) => each.set(key, name));
        await eventually(async () => expect(await readers[at].run((each) => each.get(key))).toBe(name));
      }
      expect((await link.onMasters((master) => master.dbsize())).sort()).toEqual(cluster ? [1, 1, 2] : [4]);
    } finally {
      for (const each of [link, ...readers]) each.close();
    }
  });

  it.each([
    [
      'a wrong password',
      /WRONGPASS.*Check the user and password/,
      () => ({ REDIS_URL: urlOf(`:${WRONG}@`) }),
    ],
    ['a wrong user', /WRONGPASS/, () => ({ REDIS_URL: urlOf(`nobody:${WRONG}@`) })],
    ['no password', /NOAUTH.*Give the password/, () => ({ REDIS_URL: urlOf('') })],
    ['no CA', /Set COUNTERFOIL_REDIS_CA/, () => ({ COUNTERFOIL_REDIS_CA: '' })],
    ['another CA', /Set COUNTERFOIL_REDIS_CA/, () => ({ COUNTERFOIL_REDIS_CA: otherCa.cert })],
    ['another name', /a name that is in Redis's certificate/, () => ({ REDIS_URL: urlOf('', '127.0.0.1') })],
    ['no client certificate', /COUNTERFOIL_REDIS_CERT/, () => presenting({})],
    ["a stranger's certificate", /COUNTERFOIL_REDIS_CERT/, () => presenting(stranger)],
    [
      'no TLS',
      /must be rediss:/,
      () => ({
        REDIS_URL: urlOf(`:${WRONG}@`).replace('rediss', 'redis'),
        COUNTERFOIL_REDIS_CA: '',
        ...presenting({}),
      }),
    ],
  ])('names %s, and logs no password', async (_, cause, env) => {
    const log = capturedLog();
    const link = new RedisLink({ ...accessOf(env()), log });
    try {
      await expect(RedisLink.open(accessOf(env()), 30_000)).rejects.toThrow(cause);
      await eventually(() => expect(log.lines[0].fields.cause).toMatch(cause));
      await expect(link.run((each) => each.get('a'))).rejects.toBeInstanceOf(NotReady);
      expect(JSON.stringify(log.lines)).not.toContain('CANARY');
    } finally {
      link.close();
    }
  });

  it(`${cluster ? 'refuses' : 'takes'} a database's number`, async () => {
    const opening = RedisLink.open(accessOf({ REDIS_URL: `${urlOf('app:its-own@')}/3` }), 30_000);
    const said = await opening.then(
      (link) => link.run((each) => each.client('INFO')).finally(() => link.close()),
      (error) => error.message,
    );
    expect(said).toContain(cluster ? 'only database 0' : 'db=3');
  });
});
