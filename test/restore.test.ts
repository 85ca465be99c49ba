import { newId } from '#libs/contracts';
import {
  databases,
  eventually,
  Fleet,
  inOnePeriod,
  MockProvider,
  testLink,
  Vendor,
  whileFrozen,
} from '#libs/testkit';
import { holdAnswers } from './support/fleet.js';
import { answerAsAsked } from './support/limits.js';
import { ask, GPT_COST } from './support/models.js';
import { LIMIT, PRICE, restoreFiles, Till } from './support/restore.js';

describe.each(databases)('a wiped Redis, on $name', ({ create }) => {
  let vendor, provider, fleet, link;
  let workspaces = 0;

  beforeAll(async () => {
    [vendor, provider] = await Promise.all([Vendor.start(), MockProvider.start()]);
    fleet = await Fleet.start({ DATABASE_URL: await create(), COUNTERFOIL_PARTITIONS: '2' });
    link = await testLink({ prefix: fleet.prefix });
    await fleet.add('control');
  }, 180_000);
  afterAll(async () => {
    link?.close();
    await Promise.all([fleet?.stop(), vendor?.stop(), provider?.stop()]);
  });

  /** Runs `work` on a new workspace. */
  const withTill = (work) => () =>
    inOnePeriod(async () => {
      vendor.reset();
      vendor.respond = answerAsAsked;
      provider.reset();
      await work(await newTill());
    });
  async function newTill() {
    const name = `till${workspaces++}`;
    return new Till(fleet, name).open(restoreFiles(name, vendor.url, provider));
  }
  const keysLike = (pattern) => link.run((redis) => redis.keys(pattern));
  // The fleet on the other database has workspaces of the same names.
  const keysOf = ({ workspace }, rest) => keysLike(`${fleet.prefix}:*:ws:${workspace}:${rest}`);
  const partitionOf = async (till) => Number(/\{p(\d)\}/.exec((await keysOf(till, '*'))[0])[1]);

  /** Each partition goes in one command, as it would with its server. */
  async function wipe(partitions = [0, 1]) {
    const DELETE = `for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end`;
    for (const partition of partitions) {
      const pattern = link.keys.partition(partition, '*');
      await link.run((redis) => redis.eval(DELETE, 1, pattern, pattern));
    }
    if (partitions.length < 2) return;
    for (const key of await keysLike(link.keys.virtualKey('*'))) await link.run((redis) => redis.del(key));
  }

  /** Both replicas of control stand still meanwhile, and then race. */
  function withoutControl(work) {
    const controls = fleet.replicas.filter(({ service }) => service === 'control');
    return whileFrozen(
      controls.map(({ child }) => child.pid),
      fleet.env.DATABASE_URL,
      work,
    );
  }

  it(
    'replays keyed and deduplicated calls, and frees what was released',
    withTill(async (till) => {
      const kept = [
        ['refund', { amount: 1 }, 'a'],
        ['wire', { amount: 1 }, 'b'],
        ['refund', { amount: 1, answer: 402 }, 'refused'],
        ['refund', { amount: 1, answer: 'cut' }, 'cut'],
        ['credit', { order: 'o1' }],
      ];
      const firsts = await Promise.all(kept.map((call) => till.call(...call)));
      expect(firsts.map(({ body }) => body.receipt.outcome)).toEqual([
        'succeeded',
        'succeeded',
        'failed',
        'unknown',
        'succeeded',
      ]);
      expect(await till.fate('credit', { order: 'o2', answer: 402 })).toBe('vendor_error');
      expect(await till.fate('refund', { amount: LIMIT + 1 }, 'denied')).toBe('limit_exceeded');
      const sent = vendor.seen.length;

      await wipe();
      await till.left('refund');
      for (const [at, call] of kept.entries()) {
        const { headers, body } = await till.call(...call);
        expect(headers.get('idempotent-replayed')).toBe('true');
        expect([body.receipt.id, body.result]).toEqual([firsts[at].body.receipt.id, firsts[at].body.result]);
      }
      expect(await till.fate('refund', { amount: 2 }, 'a')).toBe('idempotency_conflict');
      expect(await till.fate('credit', { order: 'o1', amount: 2 })).toBe('idempotency_conflict');
      expect(vendor.seen).toHaveLength(sent);
      expect(await till.fate('credit', { order: 'o2' })).toBe('succeeded');
      expect(await till.fate('refund', { amount: 1 }, 'denied')).toBe('succeeded');
    }),
  );

  it(
    'keeps limits and spend, through one wipe after another',
    withTill(async (till) => {
      for (const tool of ['refund', 'wire'])
        for (const body of [{ amount: 100 }, { amount: 20, answer: 'cut' }, { amount: 3, answer: 402 }])
          await till.call(tool, body);
      await till.untilFolded(3 * PRICE);
      for (let wipes = 0; wipes < 2; wipes++) {
        await wipe();
        expect([await till.left('refund'), await till.left('wire'), await till.spent()]).toEqual([
          880,
          880,
          3 * PRICE,
        ]);
      }
      expect(await till.fate('wire', { amount: 881 })).toBe('limit_exceeded');
      expect(await till.fate('wire', { amount: 880 })).toBe('succeeded');
    }),
  );

  it(
    'keeps pending requests and rejections, and asks again for what was approved',
    withTill(async (till) => {
      const { token } = (await till.admin('POST', '/people/lead/tokens')).body;
      const errorOf = async (order) => (await till.call('lookup', { order })).body.error;
      const ids = {};
      for (const order of ['pending', 'rejected', 'approved', 'spent'])
        ids[order] = (await errorOf(order)).approvalId;
      const decide = async (order, verb) =>
        expect(
          (await till.admin('POST', `/approvals/${ids[order]}/${verb}`, { reason: 'Because' }, token)).status,
        ).toBe(200);
      await Promise.all([
        decide('rejected', 'reject'),
        decide('approved', 'approve'),
        decide('spent', 'approve'),
      ]);
      expect(await till.fate('lookup', { order: 'spent' })).toBe('succeeded');

      await wipe();
      await till.left('refund');
      expect(await errorOf('pending')).toMatchObject({ code: 'approval_required', approvalId: ids.pending });
      expect(await errorOf('rejected')).toMatchObject({
        code: 'approval_rejected',
        message: expect.stringContaining('Because'),
      });
      for (const order of ['approved', 'spent']) {
        const { code, approvalId } = await errorOf(order);
        expect([code, approvalId === ids[order]]).toEqual(['approval_required', false]);
      }
      expect((await till.admin('GET', `/approvals/${ids.approved}`)).body.state).toBe('expired');
      await decide('pending', 'approve');
      expect(await till.fate('lookup', { order: 'pending' })).toBe('succeeded');
      expect(vendor.seen).toHaveLength(2);
    }),
  );

  it(
    'closes only the partition that was wiped, until it is restored',
    withTill(async (till) => {
      let other;
      do other = await newTill();
      while ((await partitionOf(other)) === (await partitionOf(till)));
      const revoked = await till.newKey();
      await till.admin('DELETE', `/keys/${revoked.id}`);
      for (const each of [till, other]) await each.call('wire', { amount: 10 }, 'a');

      await withoutControl(async () => {
        await wipe([await partitionOf(till)]);
        expect(await till.fate('wire', { amount: 10 }, 'a')).toBe('not_ready');
        expect((await fleet.edge(till.key, 'POST', '/v1/chat/completions', ask('gpt-4o'))).status).toBe(503);
        await eventually(async () =>
          expect((await fleet.webhook('till', { headers: {}, body: '{}' }, till.workspace)).status).toBe(503),
        );
        expect((await fetch(`${fleet.url}/readyz`)).status).toBe(200);
        expect(await other.fate('wire', { amount: 10 })).toBe('succeeded');
      });
      expect([await till.left('wire'), await other.left('wire')]).toEqual([990, 980]);
      expect(await till.fate('wire', { amount: 10 }, 'a')).toBe('succeeded');
      expect(await till.fate('wire', { amount: 10 }, 'b', revoked.key)).toBe('unauthorized');
      expect([vendor.seen.length, provider.seen.length]).toEqual([3, 0]);
    }),
  );

  it(
    'never sends again a destructive call that the vendor had at the time',
    withTill(async (till) => {
      const release = holdAnswers(vendor);
      till.call('wire', { amount: 10 }, 'a').catch(() => undefined);
      await eventually(() => expect(vendor.seen).toHaveLength(1));
      await wipe();
      expect(await till.left('wire')).toBe(990);
      const { error, receipt } = (await till.call('wire', { amount: 10 }, 'a')).body;
      expect([error.code, receipt.outcome]).toEqual(['outcome_unknown', 'unknown']);

      release();
      await eventually(async () => expect(await till.fate('wire', { amount: 10 }, 'a')).toBe('succeeded'));
      expect((await till.admin('GET', `/receipts/${receipt.id}`)).body.outcome).toBe('succeeded');
      expect([vendor.seen.length, await till.left('wire')]).toEqual([1, 990]);
    }),
  );

  it(
    'answers a repeat whose claim is in Redis and whose receipt is not in SQL',
    withTill(async (till) => {
      await till.call('refund', { amount: 1 }, 'a');
      const [[claim], receiptId] = [await keysOf(till, 'claim:*'), newId('rcpt')];
      await link.run((redis) => redis.hset(claim, 'receiptId', receiptId));
      expect((await till.call('refund', { amount: 1 }, 'a')).body).toMatchObject({
        error: { code: 'outcome_unknown' },
        receipt: { id: receiptId, outcome: 'unknown' },
      });
      expect(vendor.seen).toHaveLength(1);
    }),
  );

  it.each(['before', 'after'])('counts calls in flight that end %s the restore', (when) =>
    withTill(async (till) => {
      await till.call('refund', { amount: 100 });
      await till.untilFolded(PRICE);
      const release = holdAnswers(vendor);
      provider.script = { hold: true };
      const refund = till.call('refund', { amount: 10 }, 'a');
      const chat = fleet.edge(till.key, 'POST', '/v1/chat/completions', ask('gpt-4o'));
      await eventually(() => expect([vendor.seen.length, provider.held]).toEqual([2, 1]));
      const end = async () => {
        release();
        provider.release();
        expect([(await refund).body.receipt.outcome, (await chat).status]).toEqual(['succeeded', 200]);
      };

      if (when === 'before') {
        await withoutControl(async () => {
          await wipe();
          await end();
          await eventually(async () => expect(await keysOf(till, 'lost-charge:*')).toHaveLength(2));
        });
      } else {
        await wipe();
        expect(await till.left('refund')).toBe(900);
        await end();
      }
      expect(await till.left('refund')).toBe(890);
      expect((await till.call('refund', { amount: 10 }, 'a')).body.receipt.id).toBe(
        (await refund).body.receipt.id,
      );
      expect(vendor.seen).toHaveLength(2);
      await till.untilFolded(2 * PRICE + GPT_COST);
      await eventually(async () => expect(await till.spent()).toBe(2 * PRICE + GPT_COST));
    })(),
  );
});
