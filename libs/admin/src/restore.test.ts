import fc from 'fast-check';
import { claimNameOf, newId } from '#libs/contracts';
import { Signer } from '#libs/ledger';
import { additionOf, Strongbox } from '#libs/recording';
import { Database, LedgerWriter } from '#libs/sql';
import { Mirror, RedisBudgets } from '#libs/store';
import { databases, testLink } from '#libs/testkit';
import { restoreHoldings } from './restore.js';
import { tablesOf } from './tables.js';

const KEY = Buffer.alloc(32, 1).toString('base64');
const DAY_MS = 24 * 60 * 60_000;
const UNTIL = Date.now() + DAY_MS;

describe.each(databases)('restoring claims and totals from $name', ({ create }) => {
  let database, tables, link, mirror;
  let homes = 0;
  beforeAll(async () => {
    [database, link] = [Database.open(await create()), await testLink()];
    [tables, mirror] = [tablesOf(database), new Mirror(link)];
  });
  afterAll(() => Promise.all([database.close(), link.close()]));

  const newHome = () => ({ workspace: `w${homes}`, partition: homes++ });
  function callOf({ workspace }, { counter = 'c', amount = 1, dedupe = false, until = UNTIL } = {}) {
    const receiptId = newId('rcpt');
    const decision = {
      snapshotVersion: 1,
      policies: [],
      decidedAt: 0,
      fingerprint: 'f',
      reserved: [{ counter, amount, until }],
      ...(dedupe && { dedupe: { by: 'x', digest: receiptId, windowMs: 30 * DAY_MS } }),
    };
    const call = { receiptId, workspace, agent: 'ann', tool: 't', arguments: '{}', receivedAt: 0, decision };
    return dedupe ? call : { ...call, idempotencyDigest: receiptId };
  }
  const intentOf = (call) => ({ ...call, kind: 'intent' });
  const outcomeOf = (call, outcome = 'succeeded') => ({
    ...call,
    kind: 'outcome',
    ending: { outcome, trust: 'gateway_observed', endedAt: 0 },
  });
  const commit = ({ workspace }, messages) =>
    new LedgerWriter(database, { signers: [new Signer(KEY)] }).append(
      workspace,
      messages.map((message) => additionOf(message, new Strongbox(KEY))),
    );
  const restore = (home, first = async () => undefined) =>
    mirror.fill(home.partition, 'test', async (filling) => {
      await first();
      await restoreHoldings({ tables, budgets: new RedisBudgets(link) }, filling, home);
    });
  const redis = (command, home, key, ...args) =>
    link.run((client) => client[command](link.keys.workspace(home, key), ...args));
  const holderOf = (home, call) => redis('hget', home, claimNameOf(call, call.decision), 'receiptId');

  it('gives what the calls kept, however their messages were ordered, batched and repeated', async () => {
    const story = fc.record({
      counter: fc.constantFrom('a', 'b'),
      amount: fc.oneof(fc.nat(9), fc.constant(10 ** 15 + 1)),
      dedupe: fc.boolean(),
      hasIntent: fc.boolean(),
      outcome: fc.constantFrom('succeeded', 'failed', 'unknown', 'not_sent', undefined),
    });
    const turns = fc.array(fc.array(fc.nat(), { minLength: 1, maxLength: 4 }), { maxLength: 4 });
    const property = fc.asyncProperty(
      fc.array(story, { minLength: 1, maxLength: 6 }),
      turns,
      async (stories, batches) => {
        const home = newHome();
        const calls = stories
          .filter(({ hasIntent, outcome }) => hasIntent || outcome)
          .map((each) => ({ ...each, call: callOf(home, each) }));
        fc.pre(calls.length > 0);
        const messages = calls.flatMap(({ call, hasIntent, outcome }) => [
          ...(hasIntent ? [intentOf(call)] : []),
          ...(outcome ? [outcomeOf(call, outcome)] : []),
        ]);
        for (const batch of batches)
          await commit(
            home,
            batch.map((at) => messages[at % messages.length]),
          );
        await commit(home, messages);
        await restore(home);

        const totals = { a: 0, b: 0 };
        for (const { call, outcome = 'unknown', dedupe, counter, amount } of calls) {
          const mayHaveEffect = outcome === 'succeeded' || outcome === 'unknown';
          if (mayHaveEffect) totals[counter] += amount;
          const isHeld = mayHaveEffect || (outcome === 'failed' && !dedupe);
          expect(await holderOf(home, call)).toBe(isHeld ? call.receiptId : null);
        }
        for (const [counter, amount] of Object.entries(totals))
          expect(await redis('get', home, `total:${counter}`)).toBe(amount ? String(amount) : null);
      },
    );
    await fc.assert(property, { seed: 9, numRuns: 40 });
  });

  it('reads every page, keeps each lifetime and the quota, and opens once when replicas race', async () => {
    const home = newHome();
    const calls = Array.from({ length: 1100 }, (_, at) =>
      callOf(home, { counter: `c${at}`, dedupe: at === 0 }),
    );
    for (let at = 0; at < calls.length; at += 220)
      await commit(
        home,
        calls.slice(at, at + 220).map((call) => outcomeOf(call)),
      );
    expect((await Promise.all([restore(home), restore(home)])).sort()).toEqual([false, true]);

    expect(await Promise.all(calls.map((call) => holderOf(home, call)))).toEqual(
      calls.map(({ receiptId }) => receiptId),
    );
    expect(new Set(await Promise.all(calls.map((_, at) => redis('get', home, `total:c${at}`))))).toEqual(
      new Set(['1']),
    );
    expect(await redis('zcard', home, 'claims')).toBe(1100);
    const daysLeft = async (key) => Math.round((await redis('pttl', home, key)) / DAY_MS);
    const keys = [...calls.slice(0, 2).map((call) => claimNameOf(call, call.decision)), 'claims', 'total:c0'];
    expect(await Promise.all(keys.map(daysLeft))).toEqual([30, 1, 30, 1]);
  });

  it('writes no claim once another replica has opened the partition', async () => {
    const home = newHome();
    const call = callOf(home);
    const overtake = async () => {
      await restore(home);
      await commit(home, [intentOf(call)]);
    };
    expect(await restore(home, overtake)).toBe(false);
    expect(await holderOf(home, call)).toBeNull();
  });

  it('leaves closed a partition that is wiped again while it is filled', async () => {
    const home = newHome();
    const wipe = () =>
      link.run(async (client) => client.del(await client.keys(link.keys.partition(home.partition, '*'))));
    expect(await restore(home, wipe)).toBe(false);
    expect(await mirror.filledBy(home.partition)).toBeUndefined();
    expect(await restore(home)).toBe(true);
  });

  it('neither restores nor keeps what has expired', async () => {
    const home = newHome();
    const [keyed, deduplicated] = [
      callOf(home, { until: Date.now() - 1 }),
      callOf(home, { counter: 'd', dedupe: true, until: UNTIL + 9 * DAY_MS }),
    ];
    await commit(home, [outcomeOf(keyed), outcomeOf(deduplicated)]);
    await restore(home);
    expect([await redis('get', home, 'total:c'), await redis('get', home, 'total:d')]).toEqual([null, '1']);

    await tables.holdings.sweep(Date.now() + 2 * DAY_MS);
    const left = (table, column) =>
      database.run((db) =>
        db.selectFrom(table).select(column).where('workspace', '=', home.workspace).execute(),
      );
    expect(await left('claims', 'receipt_id')).toEqual([{ receipt_id: deduplicated.receiptId }]);
    expect(await left('totals', 'counter')).toEqual([{ counter: 'd' }]);
  });
});
