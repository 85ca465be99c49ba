import fc from 'fast-check';
import { testLink } from '#libs/testkit';
import { depthsOf } from './depths.js';
import { pairs } from './entry.js';
import { Group } from './group.js';

let link, stream, group;

async function open() {
  link = await testLink();
  stream = link.keys.stream(0, 'calls');
  group = new Group(link, { stream, dead: link.keys.stream(0, 'dead'), group: 'policy', consumer: 'one' });
  await group.connected();
}
beforeEach(open);
afterEach(() => [group, link].forEach((each) => each.close()));

const redis = (...command) => link.run((client) => client.call(...command));
const add = (id = '*') => redis('XADD', stream, id, 'm', '{}');
const createGroup = (name = 'policy') => redis('XGROUP', 'CREATE', stream, name, '0', 'MKSTREAM');
const depth = async () => (await depthsOf(link, 0)).depths.find((each) => each.stream === 'calls');
const redisLag = async () => pairs((await redis('XINFO', 'GROUPS', stream))[0]).lag;

it('gives zeros for a stream that does not exist, and counts all of one that nobody has read', async () => {
  expect(await depth()).toEqual({ stream: 'calls', lag: 0, pending: 0, waitingAgeMs: 0, pendingAgeMs: 0 });
  await add(`${Date.now() - 60_000}-0`);
  await add();
  expect(await depth()).toMatchObject({ lag: 2, pending: 0, pendingAgeMs: 0 });
  expect((await depth()).waitingAgeMs).toBeGreaterThanOrEqual(60_000);
});

it('knows the lag, and each age, when a later entry has been acknowledged before an earlier one', async () => {
  await createGroup();
  for (const hours of [4, 3, 2, 1]) await add(`${Date.now() - hours * 3_600_000}-0`);
  const [, second] = await group.read(2, 1);
  await group.acknowledge([second.entryId]);
  const { lag, pending, waitingAgeMs, pendingAgeMs } = await depth();
  expect([lag, pending]).toEqual([2, 1]);
  expect([waitingAgeMs, pendingAgeMs].map((ms) => Math.round(ms / 3_600_000))).toEqual([2, 4]);
});

it('gives the worst of two groups, whose entries outlive their acknowledgement', async () => {
  await createGroup();
  await createGroup('audit');
  for (let count = 0; count < 5; count++) await add();
  await group.acknowledge((await group.read(4, 1)).map(({ entryId }) => entryId));
  await redis('XREADGROUP', 'GROUP', 'audit', 'one', 'COUNT', 2, 'NOACK', 'STREAMS', stream, '>');
  expect(await depth()).toMatchObject({ lag: 3, pending: 0 });
});

it("is exact after any history, in which Redis's lag is right or null and the length is the two together", async () => {
  const step = fc.tuple(fc.constantFrom('add', 'add', 'read', 'acknowledge', 'bury', 'trim'), fc.nat(2));
  const history = fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (steps) => {
    await redis('DEL', stream, link.keys.stream(0, 'dead'));
    await createGroup();
    const held = [];
    let [waiting, dead] = [0, 0];
    for (const [action, n] of steps) {
      if (action === 'add') waiting += Number(Boolean(await add()));
      else if (action === 'trim') await group.trim();
      else if (action === 'read' && waiting > 0) {
        held.push(...(await group.read(n + 1, 1)));
        waiting -= Math.min(n + 1, waiting);
      } else if (action !== 'read' && held.length > 0) {
        const [entry] = held.splice(-1 - (n % held.length), 1);
        await (action === 'bury' ? group.bury(entry, 'poison') : group.acknowledge([entry.entryId]));
        dead += Number(action === 'bury');
      }
      expect(await depth()).toMatchObject({ lag: waiting, pending: held.length });
      // What KEDA's triggers read.
      expect([waiting, null]).toContain(await redisLag());
      expect(await redis('XLEN', stream)).toBe(waiting + held.length);
    }
    expect((await depthsOf(link, 0)).deadLetters).toBe(dead);
  });
  await fc.assert(history, { seed: 7, numRuns: 12 });
});
