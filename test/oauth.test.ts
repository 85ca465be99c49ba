import { databases, eventually, Fleet, Issuer, LocalRedis, runCli, testLink, Vendor } from '#libs/testkit';
import { ORDER } from './support/fleet.js';
import {
  adminEnvOf,
  checkTokens,
  CLIENT_SECRET,
  clientAt,
  logIn,
  loginAt,
  runLogin,
  shopWith,
} from './support/oauth.js';
import { dumpRedis, dumpSql } from './support/stores.js';

// Two replicas of dispatch, against an issuer that rotates refresh tokens and revokes a grant on reuse.

let issuer, vendor, redis, link, fleet, key;
const refused = new Set();
const call = (as = key) => fleet.call(as, 'shop.getOrder', ORDER);
const subjectOf = async (as = key) => (await call(as)).body.result?.subject;
const refreshes = () => issuer.tokenRequests.filter(({ grantType }) => grantType === 'refresh_token');
const issued = [];
const logins = async () => (await fleet.admin('GET', '/logins')).body.logins;
const dispatchers = () => fleet.replicas.filter(({ service }) => service === 'dispatch');

async function apply(auth) {
  expect((await fleet.admin('PUT', '', { files: shopWith(vendor.url, auth) })).status).toBe(200);
}

/** Logs in with a token that has lapsed by the time this returns. */
async function logInLapsed() {
  issuer.accessTokenSeconds = 1;
  await logIn(fleet, issuer, 'ada');
  issuer.accessTokenSeconds = 3600;
  const lapsesAt = Date.now() + 1000;
  await eventually(() => expect(Date.now()).toBeGreaterThan(lapsesAt));
}

/** Holds the next token request back. Once it has come, gives the function that lets it through. */
function holdTokenRequest() {
  return new Promise((arrived) => {
    issuer.intercept = (_request, _response, pass) => {
      issuer.intercept = undefined;
      arrived(pass);
    };
  });
}

function expectLoginNeeded({ body }, cause, command = 'counterfoil connectors login shop') {
  expect(body).toMatchObject({ receipt: { outcome: 'not_sent' }, error: { code: 'secret_unavailable' } });
  expect(body.error.message).toMatch(cause);
  expect(body.error.message).toContain(`"${command}"`);
}

const untilServing = () =>
  eventually(async () => expect((await call()).body.error?.code).not.toBe('not_ready'));

beforeAll(async () => {
  [issuer, vendor, redis] = await Promise.all([
    Issuer.start({ accounts: { ada: {}, bob: {} } }),
    Vendor.start(),
    LocalRedis.start(),
  ]);
  const DATABASE_URL = await databases.at(-1).create();
  fleet = await Fleet.start({ DATABASE_URL, REDIS_URL: redis.url, COUNTERFOIL_LEASE_MS: '3000' });
  await fleet.add('dispatch');
  link = await testLink({ url: redis.url, prefix: fleet.prefix });
  await apply(clientAt(issuer));
  await fleet.admin('PUT', '/secrets/CLIENT_SECRET', { value: CLIENT_SECRET });
  ({ key } = await fleet.createKey('support'));
}, 180_000);
afterAll(async () => {
  await Promise.all([link?.close(), fleet?.stop(), issuer.stop(), vendor.stop()]);
  await redis.stop();
});
beforeEach(() => {
  vendor.reset();
  checkTokens(vendor, issuer, refused);
  issuer.intercept = undefined;
  issued.push(...issuer.tokenRequests.splice(0));
});

describe('client credentials', () => {
  test('one token serves every call and both replicas, and its echo is scrubbed', async () => {
    const answers = await Promise.all(Array.from({ length: 40 }, () => call()));
    for (const { body } of answers) expect(body.result).toEqual({ subject: 'service', token: '[redacted]' });
    expect(issuer.tokenRequests).toMatchObject([
      { grantType: 'client_credentials', parameters: { scope: 'read' } },
    ]);
  });

  test('a token that the vendor refuses is replaced, and a vendor that refuses them all gets no more', async () => {
    await call();
    refused.add(vendor.seen[0].headers.authorization.slice('Bearer '.length));
    await call();
    expect(await subjectOf()).toBe('service');
    expect(issuer.tokenRequests).toHaveLength(1);
    vendor.respond = (_, response) => response.writeHead(401).end();
    for (let calls = 0; calls < 5; calls++) expect((await call()).body.error.vendorStatus).toBe(401);
    expect(issuer.tokenRequests.length).toBeLessThan(4);
  });

  test('a new client secret holds from the next call', async () => {
    await fleet.admin('PUT', '/secrets/CLIENT_SECRET', { value: 'wrong' });
    expect((await call()).body).toMatchObject({
      receipt: { outcome: 'not_sent' },
      error: { code: 'secret_unavailable', message: expect.stringContaining('answered invalid_client') },
    });
    await fleet.admin('PUT', '/secrets/CLIENT_SECRET', { value: CLIENT_SECRET });
    await apply({ ...clientAt(issuer), client_auth: 'body', scopes: ['write'] });
    expect(await subjectOf()).toBe('service');
    expect(issuer.tokenRequests.at(-1).parameters).toMatchObject({
      client_secret: CLIENT_SECRET,
      scope: 'write',
    });
  });

  test('the address guard covers the token endpoint', async () => {
    const files = shopWith(vendor.url, clientAt(issuer));
    files['workspace.yaml'] = files['workspace.yaml'].replace('allow_private: true', '');
    await fleet.admin('PUT', '', { files });
    expect((await call()).body.error).toMatchObject({
      code: 'address_refused',
      message: expect.stringContaining('token endpoint'),
    });
    expect(issuer.tokenRequests).toEqual([]);
  });
});

describe('authorization code', () => {
  beforeAll(() => apply(loginAt(issuer)));

  test('a call needs a login, which a person may refuse', async () => {
    expectLoginNeeded(await call(), /nobody has logged in/);
    const ended = await runLogin(fleet, (url) => issuer.browse(url, 'stranger'));
    expect(ended).toEqual({ code: 1, output: expect.stringContaining('access_denied') });
    await logIn(fleet, issuer, 'ada');
    expect(await subjectOf()).toBe('ada');
    expect(issuer.tokenRequests).toMatchObject([{ parameters: { code_verifier: expect.any(String) } }]);
    expect(vendor.seen).toHaveLength(1);
  });

  test('the last address may be pasted, and one with another state is ignored', async () => {
    const ended = await runLogin(fleet, async (url) => {
      const back = new URL(url).searchParams.get('redirect_uri');
      expect((await fetch(`${back}?code=other&state=other`)).status).toBe(404);
      return (await issuer.browse(url, 'bob', back)).url.href;
    });
    expect(ended.code).toBe(0);
    expect(await subjectOf()).toBe('bob');
  });

  test('many calls share one refresh, and no store has a token while it runs', async () => {
    await logInLapsed();
    const held = holdTokenRequest();
    const calls = [call()];
    const pass = await held;
    await eventually(async () => {
      if (calls.length < 100) calls.push(call());
      const pending = await link.run((client) => client.xpending(link.keys.stream(0, 'permits'), 'dispatch'));
      const replicasWaiting = pending[3];
      expect(replicasWaiting).toHaveLength(2);
      expect(pending[0]).toBeGreaterThan(10);
    });
    expect((await dumpSql(fleet.env.DATABASE_URL)).grants).toMatchObject([
      { state: 'refreshing', sealed: '' },
    ]);
    pass();
    expect((await Promise.all(calls)).map(({ body }) => body.result?.subject)).toEqual(
      calls.map(() => 'ada'),
    );
    expect(refreshes()).toMatchObject([{ status: 200 }]);
  });

  test('with control away, a re-apply and a wiped Redis, each rotated token is spent once', async () => {
    issuer.accessTokenSeconds = 2;
    await logIn(fleet, issuer, 'ada');
    const untilRefreshed = async () => {
      const before = refreshes().length;
      await eventually(async () =>
        expect([await subjectOf(), refreshes().length > before]).toEqual(['ada', true]),
      );
    };
    await fleet.without('control', async () => {
      await untilRefreshed();
      await untilRefreshed();
      expect(await link.run((client) => client.xlen(link.keys.stream(0, 'grants')))).toBeLessThan(3);
    });
    await apply({ ...loginAt(issuer), scopes: ['read', 'write'] });
    await eventually(async () => {
      const [{ turn }] = (await dumpSql(fleet.env.DATABASE_URL)).grants;
      expect(turn).toBe(2 * refreshes().length);
    });
    await untilRefreshed();
    await link.run((client) => client.flushall());
    await untilRefreshed();
    issuer.accessTokenSeconds = 3600;
    expect(refreshes().filter(({ status }) => status !== 200)).toEqual([]);
    expect(new Set(refreshes().map(({ parameters }) => parameters.refresh_token)).size).toBe(
      refreshes().length,
    );
  }, 120_000);

  test('a Redis that is restored to an earlier turn does not bring back its token', async () => {
    await logInLapsed();
    const name = link.keys.workspace({ partition: 0, workspace: 'acme' }, 'grant:shop');
    const earlier = await link.run((client) => client.hgetall(name));
    await call();
    await link.run((client) => client.hset(name, earlier));
    expect(await subjectOf()).toBe('ada');
    expect(refreshes()).toMatchObject([{ status: 200 }]);
  });

  test('a token endpoint that is down costs no login', async () => {
    await logInLapsed();
    // As Slack refuses: with a 200, and a word of its own.
    issuer.intercept = (_, response) =>
      response
        .writeHead(200, { 'content-type': 'application/json' })
        .end('{"ok":false,"error":"ratelimited"}');
    expect((await call()).body.error.message).toContain('answered 200');

    const askedAt = [];
    issuer.intercept = (_, response) => {
      askedAt.push(performance.now());
      response.writeHead(503, { 'retry-after': '7' }).end();
    };
    for (let count = 0; count < 4; count++)
      expect((await call()).body.error).toMatchObject({ code: 'vendor_unreachable', retryAfterMs: 7000 });
    expect(askedAt.filter((at) => at < askedAt[0] + 7000).length).toBeLessThanOrEqual(dispatchers().length);
    issuer.intercept = undefined;
    await eventually(async () => expect(await subjectOf()).toBe('ada'));
  });

  test('a dead grant says how to log in again, and is tried once', async () => {
    await logInLapsed();
    issuer.revokeGrants();
    for (const answered of [await call(), await call()]) expectLoginNeeded(answered, /invalid_grant/);
    expect(refreshes()).toHaveLength(1);
    expect(await logins()).toMatchObject([{ connection: 'shop', state: 'dead' }]);
    await eventually(async () =>
      expect((await fleet.entries()).filter(({ change }) => change?.action === 'grant_lost')).toHaveLength(1),
    );
  });

  test('a refresh whose answer is lost is not repeated', async () => {
    await logInLapsed();
    issuer.intercept = (request) => request.socket.destroy();
    expectLoginNeeded(await call(), /refresh was interrupted/);
    issuer.intercept = undefined;
    expectLoginNeeded(await call(), /refresh was interrupted/);
    expect(refreshes()).toEqual([]);
  });

  test('kill -9 during a refresh asks for a login, even after Redis is wiped', async () => {
    await logInLapsed();
    const held = holdTokenRequest();
    const calling = call();
    await held;
    await Promise.all(dispatchers().map((replica) => fleet.remove(replica)));
    await fleet.add('dispatch');
    expectLoginNeeded(await calling, /refresh was interrupted/);
    expect(await logins()).toMatchObject([{ state: 'interrupted' }]);
    await link.run((client) => client.flushall());
    await untilServing();
    expectLoginNeeded(await call(), /refresh was interrupted/);
    expect(refreshes()).toEqual([]);
    await logIn(fleet, issuer, 'ada');
    expect(await subjectOf()).toBe('ada');
  }, 120_000);

  test('a refresh that is in flight when Redis is wiped still stores its token', async () => {
    await logInLapsed();
    const held = holdTokenRequest();
    const calling = call();
    const pass = await held;
    await link.run((client) => client.flushall());
    pass();
    await eventually(async () => expect(await logins()).toMatchObject([{ state: 'live' }]));
    await eventually(async () => expect(await subjectOf()).toBe('ada'));
    expect(refreshes()).toMatchObject([{ status: 200 }]);
    // The call itself went with Redis's data, and ends only at its timeout.
    calling.catch(() => undefined);
  });

  test('a login during a refresh wins', async () => {
    await logInLapsed();
    const held = holdTokenRequest();
    const calling = call();
    const pass = await held;
    await logIn(fleet, issuer, 'bob');
    pass();
    expect([(await calling).body.result.subject, await subjectOf()]).toEqual(['bob', 'bob']);
  });

  test('tokens go to no other token endpoint, and a logout ends them', async () => {
    await apply({ ...loginAt(issuer), token_url: `${vendor.url}/token` });
    expectLoginNeeded(await call(), /token endpoint has changed/);
    await apply(loginAt(issuer));
    expect((await runCli(['connectors', 'logout', 'shop'], { env: adminEnvOf(fleet) })).code).toBe(0);
    expectLoginNeeded(await call(), /nobody has logged in/);
    expect([vendor.seen, await logins()]).toEqual([[], []]);
  });

  test('each agent may have a login of its own, on a public client too', async () => {
    await apply({
      ...loginAt(issuer),
      client_id: Issuer.PUBLIC_CLIENT_ID,
      secret: undefined,
      per_agent: true,
    });
    const { key: reader } = await fleet.createKey('reader');
    expect(await runLogin(fleet)).toEqual({ code: 1, output: expect.stringContaining('say which agent') });
    await logIn(fleet, issuer, 'ada', ['--agent', 'support']);
    expectLoginNeeded(await call(reader), /nobody/, 'counterfoil connectors login shop --agent reader');
    await logIn(fleet, issuer, 'bob', ['--agent', 'reader']);
    expect([await subjectOf(), await subjectOf(reader)]).toEqual(['ada', 'bob']);
    expect((await fleet.entries()).map(({ change }) => change)).toContainEqual({
      action: 'grant_created',
      connection: 'shop',
      agent: 'reader',
    });
  });
});

test('no token, code or client secret is in a log or a store', async () => {
  const secrets = issued.flatMap(({ parameters: { code, code_verifier }, answer }) =>
    [code, code_verifier, answer.access_token, answer.refresh_token].filter(Boolean),
  );
  expect(secrets.length).toBeGreaterThan(40);
  const stored = JSON.stringify([await dumpRedis(link, fleet.prefix), await dumpSql(fleet.env.DATABASE_URL)]);
  expect([CLIENT_SECRET, ...secrets].filter((secret) => (stored + fleet.logs).includes(secret))).toEqual([]);
});
