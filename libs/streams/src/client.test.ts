import { NotReady } from '#libs/contracts';
import { eventually, LocalRedis, testLink } from '#libs/testkit';
import { StreamsClient } from './index.js';
import { sendReply } from './replies.js';

const HOUR_MS = 3_600_000;
let redis, link, client;

beforeAll(async () => {
  redis = await LocalRedis.start();
  link = await testLink({ url: redis.url });
  client = new StreamsClient(link, [0]);
  await client.connect();
});
afterAll(async () => {
  await client.close();
  link.close();
  await redis.stop();
});

const reply = (id, message) => sendReply(link, link.keys.replies(0, client.replica), id, message);

it('pairs replies with their waits in any order, and drops one that nobody waits for', async () => {
  const [first, second] = [client.expect('a', HOUR_MS), client.expect('b', HOUR_MS)];
  await Promise.all([reply('stray', 0), reply('b', 2), reply('a', 1), reply('a', 'again')]);
  expect([await first.message, await second.message]).toEqual(['1', '2']);
});

it('ends a wait with nothing when it times out, is cancelled, or the replica stops', async () => {
  const [brief, cancelled, cut] = [1, HOUR_MS, HOUR_MS].map((ms, n) => client.expect(`wait${n}`, ms));
  expect(await brief.message).toBeUndefined();
  cancelled.cancel();
  expect(await cancelled.message).toBeUndefined();
  client.stopWaiting();
  expect(await cut.message).toBeUndefined();
});

it('is not ready while Redis is away, and a wait from before still hears its reply', async () => {
  const { message } = client.expect('patient', HOUR_MS);
  await redis.kill();
  await expect(client.ask(0, { v: 1 })).rejects.toBeInstanceOf(NotReady);
  await redis.restart();
  await eventually(() => reply('patient', 'here'));
  expect(await message).toBe('"here"');
});

it('still replies when Redis is full, and takes no new question', async () => {
  await link.run((each) => each.config('SET', 'maxmemory', 1));
  const { message } = client.expect('owed', HOUR_MS);
  await reply('owed', 'paid');
  expect(await message).toBe('"paid"');
  await expect(client.ask(0, { v: 1 })).rejects.toMatchObject({
    cause: { message: expect.stringMatching(/^OOM/) },
  });
});
