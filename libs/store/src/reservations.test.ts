import fc from 'fast-check';
import { accountOf, newId, NO_TOKENS, SettlementMessage } from '#libs/contracts';
import { Script } from '#libs/redis';
import { eventually, testLink } from '#libs/testkit';
import { BUDGET_LUA } from './budget-lua.js';
import { Mirror, RedisBudgets, reservationsOf } from './index.js';
import { names } from './names.js';

const LONG = 600_000;
// A lease that has lapsed as soon as it is given.
const LAPSED = -1;
const home = { workspace: 'acme', partition: 0 };
const CALLERS = ['a', 'a', 'b'].map((agent) => ({ agent, keyId: newId('key') }));

let link;
beforeAll(async () => (link = await testLink()));
afterAll(() => link.close());

let partitions = 0;
/** A workspace in a partition of its own. */
async function fresh() {
  const at = { ...home, partition: partitions++ };
  const mirror = new Mirror(link);
  await mirror.fill(at.partition, 'test', () => mirror.putSnapshot(at, 1, '{}'));
  const reservations = reservationsOf(link)(at.partition);
  const standing = (account = accountOf('workspace', 'acme')) =>
    new RedisBudgets(link).standingOf(at, account);
  const settlements = async () =>
    (await link.run((redis) => redis.xrange(link.keys.stream(at.partition, 'settlements'), '-', '+'))).map(
      ([, [, text]]) => SettlementMessage.parse(JSON.parse(text)),
    );
  async function asked(amount, caller = CALLERS[0], tokens = 0) {
    const call = { v: 1, id: newId('att'), workspace: 'acme', ...caller, replyTo: newId('rep') };
    expect(await reservations.ask(call, LONG)).toBe('queued');
    return {
      ...call,
      snapshotVersion: 1,
      served: 'm',
      decidedAt: Date.now(),
      reservedMicroUsd: amount,
      reservedTokens: tokens,
    };
  }
  const reserve = (call, limits = {}, leaseMs = LONG) =>
    reservations.reserve(call, call, { budgets: {}, ...limits }, leaseMs);
  async function spend(call, microUsd, more = {}) {
    await reservations.start(call, newId('att'), LONG);
    await reservations.settle(call, { outcome: 'succeeded', microUsd, durationMs: 1, ...more });
  }
  return { at, reservations, standing, settlements, asked, reserve, spend };
}

test('any order of steps, repeats included, keeps budgets, totals and settlements as a simple model does', async () => {
  const budget = fc.option(fc.integer({ min: 0, max: 2500 }), { nil: undefined });
  const step = fc.record({
    verb: fc.constantFrom(
      'reserve',
      'reserve',
      'start',
      'start',
      'settle',
      'release',
      'renew',
      'expire',
      'refuse',
    ),
    index: fc.nat(4),
    lapses: fc.boolean(),
    share: fc.nat(100),
  });
  const reached = new Set();
  const property = fc.asyncProperty(
    fc.record({ workspace: budget, agent: budget, key: budget }),
    fc.array(fc.nat(1000), { minLength: 5, maxLength: 5 }),
    fc.array(step, { minLength: 20, maxLength: 50 }),
    async (budgets, amounts, steps) => {
      const { reservations, standing, settlements, asked, reserve } = await fresh();
      const calls = await Promise.all(amounts.map((amount, index) => asked(amount, CALLERS[index % 3])));
      const model = calls.map((call) => ({ call, state: 'asked', lapsed: false, charged: undefined }));
      const owner = (call, scope) => ({ workspace: 'acme', agent: call.agent, key: call.keyId })[scope];
      const expected = (call, scope) => {
        const own = model.filter((each) => owner(each.call, scope) === owner(call, scope));
        const open = own.filter(({ state }) => state === 'reserved' || state === 'started');
        return {
          spentMicroUsd: own.reduce((sum, each) => sum + (each.charged ?? 0), 0),
          reservedMicroUsd: open.reduce((sum, each) => sum + each.call.reservedMicroUsd, 0),
        };
      };
      const used = (call, scope) =>
        expected(call, scope).spentMicroUsd + expected(call, scope).reservedMicroUsd;
      const scopes = ['key', 'agent', 'workspace'];

      for (const { verb, index, lapses, share } of steps) {
        const one = model[index];
        const { call, state } = one;
        const amount = call.reservedMicroUsd;
        const leaseMs = lapses ? LAPSED : LONG;
        reached.add(`${verb} ${state}`);
        if (verb === 'reserve') {
          const scope = scopes.find(
            (each) => amount > 0 && used(call, each) + amount > (budgets[each] ?? Infinity),
          );
          const answer = await reserve(call, { budgets }, leaseMs);
          reached.add(answer.scope);
          if (state !== 'asked') expect(answer).toEqual({ kind: 'moved_on' });
          else if (scope) expect(answer).toEqual({ kind: 'over_budget', scope, ...expected(call, scope) });
          else Object.assign(one, { state: 'reserved', lapsed: lapses });
        } else if (verb === 'start') {
          expect(await reservations.start(call, newId('att'), leaseMs)).toEqual(
            state === 'reserved' ? call : 'unusable',
          );
          if (state === 'reserved') Object.assign(one, { state: 'started', lapsed: lapses });
        } else if (verb === 'settle') {
          const microUsd = Math.floor((amount * share) / 100);
          await reservations.settle(call, { outcome: 'succeeded', microUsd, durationMs: 1 });
          if (state === 'started') Object.assign(one, { state: 'closed', charged: microUsd });
        } else if (verb === 'release') {
          await reservations.release(call);
          if (state !== 'started') one.state = 'closed';
        } else if (verb === 'refuse') {
          await reservations.refuse(call, { code: 'policy_denied', message: '', retryable: false });
          if (state === 'asked') one.state = 'closed';
        } else if (verb === 'renew') {
          await reservations.renew([call], LONG);
          one.lapsed = false;
        } else {
          await Promise.all([reservations.expire(), reservations.expire()]);
          for (const each of model.filter(({ lapsed }) => lapsed)) {
            reached.add(`lapsed ${each.state}`);
            if (each.state === 'started') each.charged = each.call.reservedMicroUsd;
            each.state = 'closed';
          }
        }
        const standings = await Promise.all(
          scopes.map((scope) => standing(accountOf(scope, owner(call, scope)))),
        );
        expect(standings).toEqual(scopes.map((scope) => expected(call, scope)));
        for (const scope of scopes) expect(used(call, scope)).toBeLessThanOrEqual(budgets[scope] ?? Infinity);
      }
      const charged = model
        .filter((each) => each.charged !== undefined)
        .map((each) => [each.call.id, each.charged]);
      expect((await settlements()).map(({ id, microUsd }) => [id, microUsd]).sort()).toEqual(charged.sort());
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 60 });
  expect([...reached]).toEqual(
    expect.arrayContaining([
      'lapsed started',
      'lapsed reserved',
      'settle started',
      'settle closed',
      'release started',
      'key',
      'agent',
      'workspace',
    ]),
  );
});

test("Lua's months are the calendar's", async () => {
  const script = new Script(
    'finishes',
    `${BUDGET_LUA}\nlocal months = {}\nfor i, at in ipairs(ARGV) do months[i] = monthAt(at) end\nreturn months`,
  );
  const starts = Array.from({ length: 12 * 140 }, (_, month) => Date.UTC(1971, month) / 1000);
  const seconds = starts.flatMap((start) => [start - 1, start]);
  expect(await link.eval(script, [], seconds)).toEqual(
    seconds.map((at) => new Date(at * 1000).toISOString().slice(0, 7)),
  );
});

test('a new month starts empty, and a call of the last one is charged to the last one', async () => {
  const { at, asked, reserve, spend, standing, settlements } = await fresh();
  const [late, next] = [await asked(900), await asked(800)];
  await reserve(late);
  for (const key of [names.budget(link.keys, at), link.keys.workspace(at, `reservation:${late.id}`)])
    await link.run((redis) => redis.hset(key, 'month', '2020-01'));
  expect(await reserve(next, { budgets: { agent: 1000 } })).toEqual({ kind: 'permitted' });
  await spend(late, 700);
  expect(await standing()).toEqual({ spentMicroUsd: 0, reservedMicroUsd: 800 });
  expect(await settlements()).toMatchObject([{ month: '2020-01', microUsd: 700 }]);
});

test('sums keep every digit, up to the largest budget', async () => {
  const { asked, reserve, spend, standing } = await fresh();
  const limits = { budgets: { agent: 1e15 } };
  const large = await asked(1e15 - 1);
  await reserve(large, limits);
  await spend(large, 1e15 - 1);
  expect((await reserve(await asked(2), limits)).kind).toBe('over_budget');
  expect((await reserve(await asked(1), limits)).kind).toBe('permitted');
  expect(await standing()).toEqual({ spentMicroUsd: 1e15 - 1, reservedMicroUsd: 1 });
});

test('tokens are reserved for the minute, and what goes unused is given back', async () => {
  const { asked, reserve, spend, standing } = await fresh();
  const limits = { tokensPerMinute: 1000, requestsPerMinute: 2 };
  const [first, second, third] = await Promise.all(
    [800, 800, 1].map((tokens) => asked(5, CALLERS[0], tokens)),
  );
  await reserve(first, limits);
  const { kind, retryAfterMs } = await reserve(second, limits);
  expect([kind, retryAfterMs > 0 && retryAfterMs <= 61_000]).toEqual(['over_tokens', true]);
  await spend(first, 5, { tokens: { ...NO_TOKENS, input: 100, output: 99 } });
  expect((await reserve(second, limits)).kind).toBe('permitted');
  expect((await reserve(third, limits)).kind).toBe('over_requests');
  expect(await standing()).toEqual({ spentMicroUsd: 5, reservedMicroUsd: 5 });
});

test('nothing is reserved under an old snapshot or for a caller that gave up, nor started for a revoked key', async () => {
  const { at, reservations, asked, reserve } = await fresh();
  const call = await asked(1);
  expect(await reserve({ ...call, snapshotVersion: 0 })).toEqual({ kind: 'stale_snapshot' });
  const hasty = { ...call, id: newId('att') };
  await reservations.ask(hasty, 1);
  await eventually(async () =>
    expect(await reserve({ ...hasty, snapshotVersion: 0 })).toEqual({ kind: 'moved_on' }),
  );
  await reserve(call);
  await link.run((redis) => redis.sadd(names.revoked(link.keys, at), call.keyId));
  expect(await reservations.start(call, newId('att'), LONG)).toBe('revoked');
});

test('a permit cannot be started once its key has expired', async () => {
  const { reservations, asked, reserve } = await fresh();
  const startUntil = async (keyExpiresAt) => {
    const call = await asked(1, { ...CALLERS[0], keyExpiresAt });
    await reserve(call);
    return reservations.start(call, newId('att'), LONG);
  };
  expect(await startUntil(Date.now() - LONG)).toBe('revoked');
  expect(await startUntil(Date.now() + LONG)).toMatchObject({ served: 'm' });
});
