import { NotReady } from '#libs/contracts';
import { LocalRedis, testLink } from '#libs/testkit';
import { Script } from './index.js';

const ECHO = new Script(
  'finishes',
  'return {KEYS, ARGV, count()}',
  'local n = 0 local function count() n = n + 1 return n end',
);
const INCREMENT = new Script('admits', `return redis.call('INCR', KEYS[1])`);

let link;
const key = (name, partition = 0) => link.keys.partition(partition, name);
beforeAll(async () => (link = await testLink()));
afterAll(() => link.close());

test('the runs of one turn share a script, and each has its own keys and arguments', async () => {
  const runs = [
    [
      [key('a'), key('b')],
      ['é\r\n', ''],
    ],
    [[key('b'), key('b'), key('c')], []],
    [[key('a')], ['[[1]]']],
  ];
  const replies = await Promise.all(runs.map(([keys, args]) => link.evalBatched(0, ECHO, keys, args)));
  expect(replies).toEqual(runs.map((run, at) => [...run, at + 1]));
});

test('partitions are never mixed, and a batch is bounded in runs and in length', async () => {
  const placesOf = async (runs) =>
    (await Promise.all(runs.map(([at, arg]) => link.evalBatched(at, ECHO, [key('a', at)], [arg])))).map(
      ([, , place]) => place,
    );
  expect(
    await placesOf([
      [0, ''],
      [1, ''],
      [0, ''],
    ]),
  ).toEqual([1, 1, 2]);
  expect(Math.max(...(await placesOf(Array(300).fill([0, '']))))).toBe(128);
  expect(await placesOf(Array(3).fill([0, 'x'.repeat(600_000)]))).toEqual([1, 2, 1]);
});

test('a run that fails takes no other with it, and one with no answer keeps its place', async () => {
  await link.run((redis) => redis.hset(key('hash'), 'a', 'b'));
  const settled = await Promise.allSettled(
    ['count', 'hash', 'count'].map((name) => link.evalBatched(0, INCREMENT, [key(name)], [])),
  );
  expect(settled.map(({ value, reason }) => value ?? reason.message)).toEqual([
    1,
    expect.stringContaining('WRONGTYPE'),
    2,
  ]);
  expect(settled[1].reason).not.toBeInstanceOf(NotReady);

  const maybe = new Script('finishes', `if ARGV[1] ~= '' then return ARGV[1] + 0 end`);
  const replies = await Promise.allSettled(
    ['', 'x', 7].map((arg) => link.evalBatched(0, maybe, [key('a')], [arg])),
  );
  expect(replies).toMatchObject([{ value: null }, { status: 'rejected' }, { value: 7 }]);
});

test('a Redis that has forgotten the script is sent it again, and one that is full refuses every run', async () => {
  const redis = await LocalRedis.start();
  const own = await testLink({ url: redis.url });
  const increment = () => own.evalBatched(0, INCREMENT, [key('count')], []);
  try {
    expect(await increment()).toBe(1);
    await own.onMasters((client) => client.script('FLUSH'));
    expect(await Promise.all([increment(), increment()])).toEqual([2, 3]);
    await own.onMasters((client) => client.config('SET', 'maxmemory', '1'));
    for (const { reason } of await Promise.allSettled([increment(), increment()]))
      expect(reason).toBeInstanceOf(NotReady);
  } finally {
    own.close();
    await redis.stop();
  }
});
