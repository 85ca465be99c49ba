import { testLink } from '#libs/testkit';
import { DeadLetters } from './dead-letters.js';

let link;
let letters;
beforeEach(async () => {
  link = await testLink();
  letters = new DeadLetters(link, [0, 1]);
});
afterEach(() => link.close());

function bury(partition, id, m) {
  const fields = {
    stream: link.keys.stream(partition, 'calls'),
    entryId: '7-0',
    reason: 'failed 5 times',
    m,
  };
  return link.run((redis) =>
    redis.xadd(link.keys.stream(partition, 'dead'), id, ...Object.entries(fields).flat()),
  );
}

test('the newest of all partitions come first, without their arguments', async () => {
  await bury(0, '1000-0', '{}');
  await bury(1, '2000-0', '{"workspace":"acme","arguments":"private"}');
  await bury(0, '3000-0', '{}');
  const { deadLetters, total } = await letters.list(2);
  expect([total, ...deadLetters.map(({ id }) => id)]).toEqual([3, 'p0-3000-0', 'p1-2000-0']);
  expect(deadLetters[1]).toEqual({
    id: 'p1-2000-0',
    at: '1970-01-01T00:00:02.000Z',
    partition: 1,
    stream: 'calls',
    entryId: '7-0',
    reason: 'failed 5 times',
    workspace: 'acme',
  });
});

test.each(['{cut short', 'null', '[]', '', '{"workspace":7}'])(
  'the message %j is shown as it is',
  async (m) => {
    await bury(0, '1-0', m);
    const letter = await letters.find('p0-1-0');
    expect([letter.message, letter.workspace]).toEqual([m, undefined]);
  },
);

test('an id names one letter, and never a range', async () => {
  await bury(0, '1-0', '{}');
  for (const id of ['p0-1', 'p0--', 'p0-+', 'p1-1-0', 'p2-1-0', '1-0', `p0-${'9'.repeat(30)}-0`])
    expect([await letters.find(id), await letters.drop(id)]).toEqual([undefined, false]);
  expect([await letters.drop('p0-1-0'), await letters.drop('p0-1-0')]).toEqual([true, false]);
});
