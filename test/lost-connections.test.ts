import { sql } from 'kysely';
import { z } from 'zod';
import { NotReady } from '#libs/contracts';
import { JobQueues, JobWorkers } from '#libs/jobs';
import { Database } from '#libs/sql';
import {
  capturedLog,
  databases,
  eventually,
  Gateway,
  LocalRedis,
  TcpProxy,
  testLink,
  Vendor,
} from '#libs/testkit';
import { refund } from './support/fleet.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

// These mostly wait for the product's own limits, so they run side by side.
const LIMIT_MS = 150_000;

/** Runs `work` with the address of a proxy in front of `url`. */
async function behindProxy(url, work, tap = undefined) {
  const proxied = new URL(url);
  const { port } = proxied;
  const proxy = await TcpProxy.start(() => [Number(port)], tap);
  proxied.port = String(proxy.port);
  await work(proxy, proxied.href).finally(() => proxy.stop());
}

async function withRedis(work, tap = undefined) {
  const redis = await LocalRedis.start({ cluster: false });
  await behindProxy(redis.url, (proxy, url) => work(proxy, url, redis), tap).finally(() => redis.stop());
}

test.concurrent(
  'a call whose enqueue Redis died on is enqueued when Redis is back, so the id that its caller gets has a receipt',
  async () => {
    let sent = '';
    const tap = () => (chunk) => (sent += chunk);
    await withRedis(async (proxy, REDIS_URL, redis) => {
      const vendor = await Vendor.start();
      const gateway = await Gateway.start({ files: shopFiles(vendor.url), env: { SHOP_TOKEN, REDIS_URL } });
      try {
        const { key } = await gateway.createKey('support');
        const call = (note) => gateway.call(key, 'shop.createRefund', refund(1, note));
        expect((await call('first')).status).toBe(200);

        proxy.swallow = () => sent.includes('swallowed');
        const calling = call('swallowed');
        await eventually(() => expect(sent).toContain('swallowed'));
        await redis.kill();
        proxy.swallow = undefined;
        // An outage of some length is the fault here.
        await new Promise((resolve) => setTimeout(resolve, 3000));
        await redis.restart();

        const { receipt } = (await calling).body;
        const endings = (await gateway.entries()).filter(({ receiptId }) => receiptId === receipt.id);
        expect(endings).toMatchObject([{ outcome: 'succeeded' }]);
        expect(vendor.seen).toHaveLength(2);
      } finally {
        await Promise.all([gateway.stop(), vendor.stop()]);
      }
    }, tap);
  },
  LIMIT_MS,
);

test.concurrent(
  'jobs go on after their connections to Redis fall silent',
  () =>
    withRedis(async (proxy, url) => {
      const link = await testLink({ url });
      const queues = new JobQueues(link, 'commands');
      const done = new Set();
      const workers = new JobWorkers({
        link,
        log: capturedLog(),
        name: 'commands',
        partitions: [0],
        schema: z.string(),
        concurrency: 1,
        leaseMs: 60_000,
        handle: async (job) => void done.add(job),
      });
      const run = async (id) => {
        await eventually(() => queues.add(0, id, { id }), 60_000);
        await eventually(() => expect(done).toContain(id), 60_000);
      };
      try {
        await run('before');
        proxy.silence();
        await run('after');
      } finally {
        await Promise.all([workers.close(), queues.close()]);
        link.close();
      }
    }),
  LIMIT_MS,
);

test.concurrent(
  'a subscription is made again after its connection falls silent',
  () =>
    withRedis(async (proxy, url) => {
      const link = await testLink({ url });
      const listener = link.forWaiting('news');
      let subscriptions = 0;
      listener.subscribe(['news'], () => subscriptions++);
      try {
        await eventually(() => expect(subscriptions).toBe(1));
        proxy.silence();
        await eventually(() => expect(subscriptions).toBe(2), 60_000);
      } finally {
        listener.close();
        link.close();
      }
    }),
  LIMIT_MS,
);

for (const { create } of databases.filter(({ name }) => name === 'PostgreSQL')) {
  test.concurrent(
    'a query on a connection that has fallen silent is an outage, and the next one works',
    async () =>
      behindProxy(await create(), async (proxy, url) => {
        const database = Database.open(url);
        try {
          const id = await database.installation();
          const silenced = database.transaction((db) => (proxy.silence(), sql`select 1`.execute(db)));
          await expect(silenced).rejects.toThrow(NotReady);
          expect(await database.installation()).toBe(id);
        } finally {
          await database.close();
        }
      }),
    LIMIT_MS,
  );

  test.concurrent(
    'a migration may be silent for longer than a query',
    async () => {
      let tries = 0;
      const slow = (db) => (tries++, sql`select pg_sleep(31)`.execute(db));
      const database = Database.open(await create(), undefined, [slow]);
      await eventually(() => database.run((db) => sql`select 1`.execute(db)), 60_000).finally(() =>
        database.close(),
      );
      expect(tries).toBe(1);
    },
    LIMIT_MS,
  );
}
