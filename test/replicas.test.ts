import { setTimeout as sleep } from 'node:timers/promises';
import { databases, eventually, GatewayClient, Issuer, LocalRedis, testLink, Vendor } from '#libs/testkit';
import { holdAnswers, ORDER, refund, shopFleet } from './support/fleet.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';
import { applyTo, signInFiles } from './support/sign-in.js';
import { dumpRedis, inHand, openCalls } from './support/stores.js';

let redis, vendor, fleet, key, link;
const callAt = (edge, asKey, tool, args, headers) =>
  Object.assign(new GatewayClient(), { url: edge.url }).call(asKey, tool, args, headers);
const receiptOf = (id) =>
  eventually(
    async () =>
      (await fleet.admin('GET', `/receipts/${id}`)).body.outcome ??
      Promise.reject(new Error('no receipt yet')),
  );

/** Runs `work` with one more replica. */
async function withAnother(service, env, work) {
  const replica = await fleet.add(service, env);
  try {
    await work(replica);
  } finally {
    await fleet.remove(replica);
  }
}

beforeAll(async () => {
  [redis, vendor] = await Promise.all([LocalRedis.start(), Vendor.start()]);
  ({ fleet, key } = await shopFleet(vendor.url, {
    REDIS_URL: redis.url,
    DATABASE_URL: await databases.at(-1).create(),
    COUNTERFOIL_LEASE_MS: '1000',
  }));
  link = await testLink({ url: redis.url, prefix: fleet.prefix });
}, 120_000);
afterAll(async () => {
  link?.close();
  await fleet?.stop();
  await Promise.all([redis.stop(), vendor.stop()]);
});
beforeEach(() => vendor.reset());

test('a revoked key stops working on every replica', () =>
  withAnother('edge', {}, async (second) => {
    const edges = [fleet, second];
    const { id, key: doomed } = await fleet.createKey('support');
    const list = (edge) => fetch(`${edge.url}/v1/tools`, { headers: { authorization: `Bearer ${doomed}` } });
    for (const edge of edges) expect((await callAt(edge, doomed, 'shop.getOrder', ORDER)).status).toBe(200);
    expect((await fleet.admin('DELETE', `/keys/${id}`)).status).toBe(204);
    // Calls stop at once, and everything else within the second.
    for (const edge of edges) expect((await callAt(edge, doomed, 'shop.getOrder', ORDER)).status).toBe(401);
    await sleep(1000);
    for (const edge of edges) expect((await list(edge)).status).toBe(401);
  }));

test('a key revoked while its call waits is stopped at the fence', async () => {
  const { id, key: doomed } = await fleet.createKey('support');
  let calling;
  await fleet.without('dispatch', async () => {
    calling = fleet.call(doomed, 'shop.createRefund', refund());
    await eventually(async () => expect(await openCalls(link)).toEqual(['permitted']));
    await fleet.admin('DELETE', `/keys/${id}`);
  });
  expect((await calling).body).toMatchObject({
    error: { code: 'unauthorized' },
    receipt: { outcome: 'not_sent' },
  });
  expect(vendor.seen).toEqual([]);
});

test('a key that expires while its call waits is stopped at the fence, and then on every replica', async () => {
  let calling, brief;
  await fleet.without('dispatch', async () => {
    brief = (await fleet.admin('POST', '/keys', { agent: 'support', expiresAfter: '5s' })).body;
    calling = fleet.call(brief.key, 'shop.createRefund', refund());
    await eventually(async () => expect(await openCalls(link)).toEqual(['permitted']));
    await sleep(Date.parse(brief.expiresAt) - Date.now());
  });
  expect((await calling).body).toMatchObject({
    error: { code: 'unauthorized' },
    receipt: { outcome: 'not_sent' },
  });
  expect(vendor.seen).toEqual([]);
  await withAnother('edge', {}, async (second) => {
    for (const edge of [fleet, second])
      expect((await callAt(edge, brief.key, 'shop.getOrder', ORDER)).body.error.message).toBe(
        'This key has expired.',
      );
  });
});

test("with control down a person's first call works, their token stays out of Redis, and a login waits", async () => {
  const issuer = await Issuer.start();
  await applyTo(fleet, signInFiles({ gateway: fleet, issuer, vendor }));
  const token = await issuer.sign({ sub: 'ada', aud: fleet.url, groups: ['Engineering'], client_id: 'cli' });
  const acme = { url: `${fleet.url}/workspaces/acme` };
  await fleet.without('control', async () => {
    expect((await callAt(acme, token, 'shop.getOrder', ORDER)).status).toBe(200);
    expect((await fleet.edge(token, 'POST', '/workspaces/acme/v1/keys')).body.error.code).toBe('not_ready');
  });
  // No operator has named a default workspace.
  expect((await fleet.call(token, 'shop.getOrder', ORDER)).status).toBe(401);
  expect(JSON.stringify(await dumpRedis(link))).not.toContain(token.split('.')[2]);
  await applyTo(fleet, shopFiles(vendor.url));
  await issuer.stop();
});

test('with no reply in time the caller gets unknown, and a call past its deadline is never started', () =>
  withAnother('edge', { COUNTERFOIL_CALL_TIMEOUT_MS: '300' }, async (edge) => {
    const [plain, keyed] = await fleet.without('dispatch', () =>
      Promise.all(
        [{}, { 'idempotency-key': 'late' }].map((headers) =>
          callAt(edge, key, 'shop.createRefund', refund(), headers),
        ),
      ),
    );
    expect(plain).toMatchObject({
      status: 504,
      body: { error: { code: 'outcome_unknown', retryable: false }, receipt: { outcome: 'unknown' } },
    });
    expect(keyed.body.error.retryable).toBe(true);
    expect([await receiptOf(plain.body.receipt.id), await receiptOf(keyed.body.receipt.id)]).toEqual([
      'not_sent',
      'not_sent',
    ]);
    expect(vendor.seen).toEqual([]);
  }));

test('no result is given before its receipt is committed', async () => {
  let calling;
  let answered = false;
  await fleet.without('receipts', async () => {
    calling = fleet.call(key, 'shop.createRefund', refund()).finally(() => (answered = true));
    await eventually(async () => expect(await openCalls(link)).toEqual(['ended']));
    expect([vendor.seen.length, answered]).toEqual([1, false]);
  });
  expect((await calling).body.receipt.outcome).toBe('succeeded');
});

test('a dispatch paused past its lease sends nothing twice, and its late answer settles the receipt', async () => {
  const release = holdAnswers(vendor);
  const call = () => fleet.call(key, 'shop.createRefund', refund(), { 'idempotency-key': 'paused' });
  const calling = call();
  await eventually(() => expect(vendor.seen).toHaveLength(1));
  const { child } = fleet.replicaOf('dispatch');
  child.kill('SIGSTOP');
  await withAnother('dispatch', {}, async () =>
    expect((await calling).body.receipt.outcome).toBe('unknown'),
  ).finally(() => child.kill('SIGCONT'));
  release();

  const { id } = (await calling).body.receipt;
  await eventually(async () => expect(await receiptOf(id)).toBe('succeeded'));
  expect((await call()).body).toMatchObject({
    result: { url: '/refunds' },
    receipt: { id, outcome: 'succeeded' },
  });
  expect(vendor.seen).toHaveLength(1);
});

test('on SIGTERM dispatch finishes the call in hand, then exits', async () => {
  const release = holdAnswers(vendor);
  const calling = fleet.call(key, 'shop.createRefund', refund());
  await eventually(() => expect(vendor.seen).toHaveLength(1));
  const replica = fleet.replicaOf('dispatch');
  const exiting = fleet.remove(replica, 'SIGTERM');
  await eventually(() =>
    expect(
      fetch(`${replica.url}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    ).resolves.toBe(false),
  );
  release();
  expect([
    (await calling).body.receipt.outcome,
    await exiting,
    await inHand(link, 'permits', 'dispatch'),
  ]).toEqual(['succeeded', 0, 0]);
  await fleet.add('dispatch');
});

test('edge sheds load, with no receipt, past the bound on bytes or on age', async () => {
  await withAnother('edge', { COUNTERFOIL_BACKLOG_BYTES_MAX: '5000' }, async (edge) => {
    const release = holdAnswers(vendor);
    const big = () => callAt(edge, key, 'shop.createRefund', refund(1, 'x'.repeat(3000)));
    const calling = big();
    await eventually(() => expect(vendor.seen).toHaveLength(1));
    const shed = await big();
    expect([shed.status, shed.headers.get('retry-after'), shed.body]).toEqual([
      503,
      '1',
      { error: expect.objectContaining({ code: 'overloaded' }) },
    ]);
    release();
    expect([(await calling).status, (await big()).status]).toEqual([200, 200]);
  });
  await withAnother(
    'edge',
    { COUNTERFOIL_BACKLOG_AGE_MS_MAX: '200', COUNTERFOIL_CALL_TIMEOUT_MS: '300' },
    (edge) =>
      fleet.without('policy', () =>
        eventually(async () =>
          expect((await callAt(edge, key, 'shop.getOrder', ORDER)).body.error.code).toBe('overloaded'),
        ),
      ),
  );
  await eventually(async () => expect(await openCalls(link)).toEqual([]));
});

test('a slow vendor takes only its own share, and calls beyond it are not sent', async () => {
  const other = await Vendor.start();
  const files = shopFiles(vendor.url);
  files['workspace.yaml'] = files['workspace.yaml']
    .replace(
      'connections:',
      `connections:\n  quick: { target: open_api, base_url: "${other.url}", spec: shop.json, allow_private: true }`,
    )
    .replace('["shop.*"]', '["*"]');
  await fleet.admin('PUT', '', {
    files: {
      ...files,
      'policies/more.cedar': 'permit (principal, action, resource in Connection::"quick");',
    },
  });
  const release = holdAnswers(vendor);
  const turnedAway = [];
  const calls = Array.from({ length: 520 }, () =>
    fleet
      .call(key, 'shop.getOrder', ORDER)
      .then((answered) => answered.status !== 200 && turnedAway.push(answered.body)),
  );
  await eventually(() => expect([vendor.seen.length, turnedAway.length]).toEqual([128, 8]));
  expect(turnedAway[0]).toMatchObject({ error: { code: 'overloaded' }, receipt: { outcome: 'not_sent' } });
  expect((await fleet.call(key, 'quick.getOrder', ORDER)).status).toBe(200);
  release();
  await Promise.all([...calls, other.stop()]);
  expect(vendor.seen).toHaveLength(512);
});

test('calls go on with control and meter down, and a key that cannot be checked is not_ready', () =>
  fleet.without('control', () =>
    fleet.without('meter', async () => {
      expect((await fleet.call(key, 'shop.createRefund', refund())).status).toBe(200);
      expect(await fleet.call(`cf_live_${'0'.repeat(64)}`, 'shop.getOrder', ORDER)).toMatchObject({
        status: 503,
        body: { error: { code: 'not_ready' } },
      });
    }),
  ));

test('a key that Redis lacks is fetched from control', async () => {
  const { key: fresh } = await fleet.createKey('support');
  await link.run(async (client) => client.del(await client.keys(`${fleet.prefix}:key:*`)));
  expect((await fleet.call(fresh, 'shop.getOrder', ORDER)).status).toBe(200);
  expect((await fleet.call(`cf_live_${'1'.repeat(64)}`, 'shop.getOrder', ORDER)).status).toBe(401);
});

test('workspaces are apart, though their agents, keys and idempotency keys have the same names', async () => {
  const rival = (method, path, body) => fleet.admin(method, `/../rival${path}`, body);
  await rival('PUT', '', { files: shopFiles(vendor.url, { workspace: 'rival' }) });
  const { id: rivalKeyId, key: rivalKey } = (await rival('POST', '/keys', { agent: 'support' })).body;
  const call = (asKey) => fleet.call(asKey, 'shop.createRefund', refund(), { 'idempotency-key': 'shared' });
  const ours = (await call(key)).body.receipt;
  expect((await call(rivalKey)).body.error.code).toBe('secret_unavailable');
  await rival('PUT', '/secrets/SHOP_TOKEN', { value: 'the-token-of-the-rival' });
  const theirs = (await call(rivalKey)).body.receipt;

  expect(vendor.seen.map(({ headers }) => headers.authorization)).toEqual([
    `Bearer ${SHOP_TOKEN}`,
    'Bearer the-token-of-the-rival',
  ]);
  expect((await fleet.edge(rivalKey, 'GET', `/v1/receipts/${ours.id}`)).status).toBe(404);
  expect((await fleet.admin('DELETE', `/keys/${rivalKeyId}`)).status).toBe(404);
  expect(JSON.stringify(await fleet.entries())).not.toContain(theirs.id);
  for (const name of Object.keys(await dumpRedis(link, '*')))
    expect(name).toMatch(new RegExp(`^${fleet.prefix}:(\\{p0\\}:|key:[0-9a-f]{64}$)`));
});

test('while Redis is down callers get not_ready, and an answer in hand survives the outage', async () => {
  const release = holdAnswers(vendor);
  const calling = fleet.call(key, 'shop.createRefund', refund());
  await eventually(() => expect(vendor.seen).toHaveLength(1));
  await redis.kill();
  release();
  await eventually(async () => expect((await fetch(`${fleet.url}/readyz`)).status).toBe(503));
  for (const asKey of [key, `cf_live_${'2'.repeat(64)}`]) {
    expect(await fleet.call(asKey, 'shop.createRefund', refund())).toMatchObject({
      status: 503,
      body: { error: { code: 'not_ready', retryable: true } },
    });
  }
  expect((await fetch(`${fleet.url}/healthz`)).status).toBe(200);
  await redis.restart();
  expect((await calling).body.receipt.outcome).toBe('succeeded');
  expect(vendor.seen).toHaveLength(1);
});

test('a wiped Redis is not_ready until control restores it, revocations included', async () => {
  const { id, key: revoked } = await fleet.createKey('support');
  await fleet.admin('DELETE', `/keys/${id}`);
  await fleet.without('control', async () => {
    await eventually(() => link.run((client) => client.flushall()));
    expect((await fleet.call(key, 'shop.getOrder', ORDER)).body.error.code).toBe('not_ready');
  });
  await eventually(async () => expect((await fleet.call(key, 'shop.getOrder', ORDER)).status).toBe(200));
  expect((await fleet.call(revoked, 'shop.getOrder', ORDER)).status).toBe(401);
});
