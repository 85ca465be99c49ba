import { rm } from 'node:fs/promises';
import { readRedisAccess } from '#libs/redis';
import {
  certify,
  eventually,
  Gateway,
  LocalRedis,
  scratchFolder,
  testLink,
  tlsConfigOf,
  Vendor,
} from '#libs/testkit';
import { holdAnswers, ORDER, refund } from './support/fleet.js';
import { jobsOn } from './support/jobs.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

const PASSWORD = 'CANARY-redis-5e1f';
// As docs/redis.md gives them.
const RIGHTS = '~cf:* &cf:* +@all -@dangerous +info +config|get'.split(' ');

describe.each([
  ['a primary', false],
  ['a Cluster', true],
])('%s with a replica, TLS and a user of few rights', (_, cluster) => {
  let folder, redis, master, replica, vendor, gateway, key, link, jobs;
  const keyed = (name) => gateway.call(key, 'shop.createRefund', refund(), { 'idempotency-key': name });
  const serves = () =>
    eventually(async () => expect((await gateway.call(key, 'shop.getOrder', ORDER)).status).toBe(200));
  const refunds = () => vendor.seen.filter(({ method }) => method === 'POST');

  beforeAll(async () => {
    folder = await scratchFolder();
    const ca = await certify(folder, 'ca');
    const [server, client] = await Promise.all([
      certify(folder, 'server', ca),
      certify(folder, 'client', ca),
    ]);
    const config = {
      ...tlsConfigOf(ca, server),
      appendfsync: 'everysec',
      user: ['app', 'on', `>${PASSWORD}`, ...RIGHTS],
    };
    [redis, vendor] = await Promise.all([LocalRedis.start({ cluster, config }), Vendor.start()]);
    master = await redis.masterOf('{p0}');
    for (const each of redis.masters) if (each !== master) await redis.addReplica(each);
    replica = await redis.addReplica(master);
    // A Cluster is found from one node, here the one that will fail.
    const hosts = (cluster ? [master] : [replica, master]).map(({ port }) => `localhost:${port}`);
    const env = {
      SHOP_TOKEN,
      REDIS_URL: `rediss://app:${PASSWORD}@${hosts.join()}`,
      COUNTERFOIL_REDIS_PREFIX: 'cf',
      COUNTERFOIL_REDIS_CA: ca.cert,
      COUNTERFOIL_REDIS_CERT: client.cert,
      COUNTERFOIL_REDIS_KEY: client.key,
      COUNTERFOIL_REDIS_REPLICAS: '1',
      COUNTERFOIL_LOG_LEVEL: 'debug',
    };
    gateway = await Gateway.start({ files: shopFiles(vendor.url), env });
    ({ key } = await gateway.createKey('support'));
    link = await testLink(readRedisAccess(env));
    jobs = jobsOn(link);
  }, 180_000);

  afterAll(async () => {
    await Promise.all([jobs?.close(), gateway?.stop()]);
    link?.close();
    await Promise.all([redis?.stop(), vendor?.stop(), rm(folder, { recursive: true })]);
  });
  beforeEach(() => vendor.reset());

  it('warns once of each setting that loses data', async () => {
    const warnings = () =>
      gateway.logs.split('\n').filter((line) => line.includes('appendfsync is everysec'));
    await eventually(() => expect(warnings()).toHaveLength(redis.masters.length));
  });

  it('sends nothing while the replica does not confirm, and lets the caller try again', async () => {
    await jobs.run('first');
    replica.signal('SIGSTOP');
    const refused = await keyed('patient').finally(() => replica.signal('SIGCONT'));
    expect(refused).toMatchObject({
      status: 503,
      body: { error: { code: 'not_ready', retryable: true }, receipt: { outcome: 'not_sent' } },
    });
    expect(vendor.seen).toEqual([]);
    await serves();
    expect((await keyed('patient')).body.receipt.outcome).toBe('succeeded');
    expect(refunds()).toHaveLength(1);
  });

  it('carries every change, and reports it once, while the replica does not confirm, and keeps control ready', async () => {
    const version = () => link.run((client) => client.hget('cf:{p0}:ws:acme:secret:SHOP_TOKEN', 'version'));
    const reports = async () => {
      const info = await link.run((client) => client.xinfo('STREAM', 'cf:{p0}:outcomes'));
      return Array.isArray(info) ? info[info.indexOf('entries-added') + 1] : info['entries-added'];
    };
    const [before, reported] = [Number(await version()), await reports()];
    replica.signal('SIGSTOP');
    try {
      // More than a page of the outbox.
      const earlier = Array.from({ length: 101 }, () => gateway.admin('POST', '/keys', { agent: 'support' }));
      await Promise.all(earlier);
      const { status, text } = await gateway.admin('PUT', '/secrets/SHOP_TOKEN', { value: SHOP_TOKEN });
      expect([status, text]).toEqual([503, expect.stringContaining('saved but not yet in effect')]);
      expect(Number(await version())).toBeGreaterThan(before);
      expect(await reports()).toBe(reported + 102);
      await eventually(() => expect(gateway.logs).toContain('the replicas of Redis do not answer'));
      expect((await fetch(`${gateway.adminUrl}/readyz`)).status).toBe(200);
    } finally {
      replica.signal('SIGCONT');
    }
    await eventually(async () => expect(await reports()).toBeGreaterThanOrEqual(reported + 2 * 102));
    await serves();
  });

  it('keeps a call in flight, its claim and a revocation through a promotion', async () => {
    const doomed = await gateway.createKey('support');
    expect((await gateway.admin('DELETE', `/keys/${doomed.id}`)).status).toBe(204);
    const release = holdAnswers(vendor);
    const calling = keyed('in-flight');
    await eventually(() => expect(refunds()).toHaveLength(1));
    await master.kill();
    await redis.promote(replica);
    release();
    const { receipt } = (await calling).body;
    expect(receipt.outcome).toBe('succeeded');

    // The new master has no replica yet.
    await eventually(async () => expect((await keyed('alone')).body.receipt?.outcome).toBe('not_sent'));
    await redis.addReplica(replica);
    await serves();
    expect((await keyed('in-flight')).body.receipt.id).toBe(receipt.id);
    expect((await gateway.call(doomed.key, 'shop.createRefund', refund())).status).toBe(401);
    expect(refunds()).toHaveLength(1);
    await jobs.run('after-promotion');
  }, 120_000);

  if (cluster) {
    it('follows a partition to another master', async () => {
      const other = redis.masters.find((each) => each !== replica);
      await redis.moveSlot('{p0}', replica, other);
      await serves();
      expect((await keyed('moved')).body.receipt.outcome).toBe('succeeded');
      expect(await replica.command('KEYS', 'cf:{p0}:*')).toMatch(/^\*0/);
      await jobs.run('after-move');
    }, 120_000);
  }

  it('has logged no password, and been refused no command', async () => {
    expect(gateway.logs).toContain('"msg":"started"');
    expect(gateway.logs).not.toContain(PASSWORD);
    for (const each of redis.masters) expect(await each.command('ACL', 'LOG')).toMatch(/^\*0/);
  });
});
