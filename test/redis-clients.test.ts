import { eventually, LocalRedis, testLink } from '#libs/testkit';
import { jobsOn } from './support/jobs.js';

const PATIENCE_MS = 120_000;
const cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

/** Gives a check that a job, a command and a blocking read of partition 0 all reach `master`. */
async function clientsOf(url) {
  const link = await testLink({ url });
  const stream = link.keys.stream(0, 'calls');
  const [jobs, reader] = [jobsOn(link), link.forWaiting(stream)];
  cleanUps.push(() => jobs.close().then(() => [link.close(), reader.close()]));
  async function reach(master) {
    const id = `for-${master.port}`;
    await Promise.all([
      jobs.run(id),
      eventually(() => link.run((redis) => redis.xadd(stream, '*', 'm', id)), PATIENCE_MS),
      eventually(async () => {
        const read = await reader.run((redis) => redis.xread('BLOCK', 100, 'STREAMS', stream, 0));
        expect(JSON.stringify(read)).toContain(id);
      }, PATIENCE_MS),
    ]);
    expect(await master.command('XRANGE', stream, '-', '+')).toContain(id);
  }
  return { link, reach };
}

async function start(cluster) {
  const redis = await LocalRedis.start({ cluster });
  cleanUps.push(() => redis.stop());
  const master = await redis.masterOf('{p0}');
  return { redis, master, replica: await redis.addReplica(master) };
}

it('follows a primary that hands over and stays up as a replica', async () => {
  const { master, replica } = await start(false);
  const { reach } = await clientsOf(`redis://${master.address},${replica.address}`);
  await reach(master);
  await master.command('FAILOVER');
  await replica.says('INFO replication', /role:master/);
  await reach(replica);
});

it("follows a Cluster's vote against a master that has fallen silent", async () => {
  const { redis, master, replica } = await start(true);
  const { link, reach } = await clientsOf(redis.url);
  await reach(master);
  expect(await link.isReplicated()).toBe(true);
  master.signal('SIGSTOP');
  for (const each of [replica, ...redis.masters])
    if (each !== master) await each.command('CONFIG', 'SET', 'cluster-node-timeout', 3000);
  await reach(replica);
  await eventually(() => expect(link.connected).toBe(true));
}, 240_000);

it('is not replicated while the replica of any one master is behind', async () => {
  const { redis, master } = await start(true);
  const { link } = await clientsOf(redis.url);
  (await redis.addReplica(redis.masters.find((each) => each !== master))).signal('SIGSTOP');
  expect(await link.isReplicated()).toBe(false);
});
