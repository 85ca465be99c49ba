import { jest } from '@jest/globals';
import fc from 'fast-check';
import { endingWithout, errorBody, newId } from '#libs/contracts';
import { Mirror, ringsOf } from '#libs/store';
import { inOnePeriod, testLink } from '#libs/testkit';
import { compileWorkspace } from '#libs/workspace';
import { REFUNDS, tillFiles } from '../../../test/support/limits.js';
import { admitCall } from './index.js';

const [MAX, CUSTOMER_MAX] = [100, 60];
const limits = [
  { ...REFUNDS, max: MAX },
  { ...REFUNDS, max: CUSTOMER_MAX, window: 'hour', per: 'args.body.customer' },
];
const snapshot = {
  ...compileWorkspace(tillFiles('till', 'http://127.0.0.1:9', { limits })).workspace,
  version: 1,
};

let link;
beforeAll(async () => (link = await testLink()));
afterAll(() => link.close());

let partitions = 0;
/** Plays each service's part in a partition of its own. Any step may be repeated, as a redelivery would. */
async function fresh() {
  const partition = partitions++;
  const mirror = new Mirror(link);
  await mirror.fill(partition, 'test', () => mirror.putSnapshot({ workspace: 'acme', partition }, 1, '{}'));
  const ring = ringsOf(link)(partition);
  const deps = { snapshots: { current: async () => snapshot }, ringOf: ringsOf(link), claimQuota: 1 };
  const messages = async (stream) =>
    (await link.run((redis) => redis.xrange(link.keys.stream(partition, stream), '-', '+'))).map(
      ([, [, text]]) => JSON.parse(text),
    );
  const messageOn = async (stream, { receiptId }) =>
    (await messages(stream)).find((each) => each.receiptId === receiptId);

  async function enqueue(body) {
    const ids = { receiptId: newId('rcpt'), keyId: newId('key'), replyTo: newId('rep') };
    const who = { workspace: 'acme', agent: 'ann', keyEnv: 'prod', tool: 'till.refund' };
    const call = { v: 1, kind: 'tool_call', ...ids, ...who, arguments: JSON.stringify({ body }) };
    await ring.enqueue(call, { timeoutMs: 600_000, backlogBytesMax: 1e9 });
    return call;
  }
  const admit = (call) => admitCall(deps, partition, call);
  async function end(call, outcome) {
    const permit = await messageOn('permits', call);
    const ending = endingWithout(outcome, errorBody('internal', 'Made up.'));
    if (permit) await ring.end({ ...permit, kind: 'outcome', ending }, { state: 'permitted' });
  }
  async function complete(call) {
    const message = await messageOn('outcomes', call);
    if (message) await ring.complete(message, { receipt: { outcome: message.ending.outcome } });
  }
  /** Every total that is not zero, smallest first. */
  const totals = () =>
    link.run(async (redis) => {
      const keys = await redis.keys(link.keys.partition(partition, 'ws:acme:total:*'));
      const values = await Promise.all(keys.map((key) => redis.get(key)));
      return values
        .map((value) => value / 10_000)
        .filter(Boolean)
        .sort((a, b) => a - b);
    });
  return { enqueue, admit, end, complete, totals, messageOn };
}

const plan = fc.record({
  amount: fc.nat(70),
  customer: fc.constantFrom('a', 'b'),
  outcome: fc.constantFrom('succeeded', 'unknown', 'failed', 'not_sent'),
});
const step = fc.tuple(fc.constantFrom('admit', 'end', 'complete'), fc.nat(4));

test('in any order of steps and redeliveries, totals are what may have had an effect, and never pass max', async () => {
  const met = new Set();
  async function play(plans, steps) {
    const ring = await fresh();
    const calls = await Promise.all(
      plans.map(async ({ outcome, ...body }) => ({
        ...body,
        outcome,
        state: 'queued',
        call: await ring.enqueue(body),
      })),
    );
    const used = (customer) =>
      calls
        .filter(
          (each) =>
            ['permitted', 'ended', 'kept'].includes(each.state) && (!customer || each.customer === customer),
        )
        .reduce((sum, { amount }) => sum + amount, 0);
    for (const [action, index] of steps) {
      const it = calls[index];
      met.add(`${action} ${it.state}`);
      const result = await ring[action](it.call, it.outcome);
      if (action === 'admit') {
        const fits = used() + it.amount <= MAX && used(it.customer) + it.amount <= CUSTOMER_MAX;
        expect(result).toBe(it.state !== 'queued' ? 'moved_on' : fits ? 'permitted' : 'denied');
        if (it.state === 'queued') it.state = result;
      }
      if (action === 'end' && it.state === 'permitted') it.state = 'ended';
      if (action === 'complete' && it.state === 'ended')
        it.state = ['succeeded', 'unknown'].includes(it.outcome) ? 'kept' : 'returned';
      expect(await ring.totals()).toEqual(
        [used(), used('a'), used('b')].filter(Boolean).sort((a, b) => a - b),
      );
    }
  }
  await fc.assert(
    fc.asyncProperty(
      fc.array(plan, { minLength: 5, maxLength: 5 }),
      fc.array(step, { minLength: 50, maxLength: 60 }),
      (plans, steps) => inOnePeriod(() => play(plans, steps)),
    ),
    { seed: 1, numRuns: 20 },
  );
  expect([...met]).toEqual(
    expect.arrayContaining([
      'admit permitted',
      'admit returned',
      'complete returned',
      'complete denied',
      'complete kept',
    ]),
  );
}, 120_000);

test.each([-40, 40])("a replica whose clock is %d days out counts in Redis's period", (days) =>
  inOnePeriod(async () => {
    const ring = await fresh();
    const admitted = async (amount) => ring.admit(await ring.enqueue({ amount, customer: 'a' }));
    expect(await admitted(50)).toBe('permitted');
    const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + days * 86_400_000);
    try {
      expect([await admitted(11), await admitted(10)]).toEqual(['denied', 'permitted']);
    } finally {
      clock.mockRestore();
    }
    expect(await ring.totals()).toEqual([60, 60]);
  }),
);

test('a total outlives its period by an hour, and what is given back to a lost one makes no credit', () =>
  inOnePeriod(async () => {
    const ring = await fresh();
    const call = await ring.enqueue({ amount: 50, customer: 'a' });
    await ring.admit(call);
    const keys = await link.run((redis) =>
      redis.keys(link.keys.partition(partitions - 1, 'ws:acme:total:*')),
    );
    const expiries = await link.run((redis) => Promise.all(keys.map((key) => redis.pexpiretime(key))));
    expect(expiries.sort()).toEqual([
      new Date().setUTCMinutes(120, 0, 0),
      new Date().setUTCHours(25, 0, 0, 0),
    ]);
    await link.run((redis) => redis.del(keys));
    await ring.end(call, 'not_sent');
    await ring.complete(call);
    expect(await ring.totals()).toEqual([]);
  }));
