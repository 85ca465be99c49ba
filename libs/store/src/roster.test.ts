import { testLink } from '#libs/testkit';
import { Roster } from './roster.js';

test('the roster has those who reported lately and have not left, with their clocks', async () => {
  const link = await testLink();
  try {
    const [roster, key] = [new Roster(link), link.keys.partition(0, 'roster')];
    const facts = { service: 'edge', host: 'a', version: '1.0.0', partitions: 1 };
    await roster.report('fast', facts, Date.now() + 3_600_000);
    await roster.report('leaving', facts);
    await roster.leave('leaving');
    const silent = `${Date.now() - 60_000} ${JSON.stringify({ format: 1, ...facts, at: 0 })}`;
    await link.run((redis) => redis.hset(key, 'silent', silent, 'later', `${Date.now()} {"format":2}`));

    const entries = await roster.read();
    expect(entries).toMatchObject([facts]);
    expect(Math.round(entries[0].aheadMs / 600_000)).toBe(6);
    expect(await link.run((redis) => redis.pttl(key))).toBeGreaterThan(0);
  } finally {
    link.close();
  }
});
