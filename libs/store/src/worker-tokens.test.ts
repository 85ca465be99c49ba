import { hashKey } from '#libs/auth';
import { newCaseId, newId, NO_TOKENS } from '#libs/contracts';
import { testLink } from '#libs/testkit';
import { Mirror, RedisKeyCache, RedisWorkerTokens, reservationsOf, ringsOf } from './index.js';

const LONG = 600_000;
const home = { workspace: 'acme', partition: 0 };
let link, tokens, ring, reservations;

beforeAll(async () => {
  link = await testLink();
  const mirror = new Mirror(link);
  await mirror.fill(0, 'test', () => mirror.putSnapshot(home, 1, '{}'));
  [tokens, ring, reservations] = [new RedisWorkerTokens(link), ringsOf(link)(0), reservationsOf(link)(0)];
});
afterAll(() => link.close());

function newWorker(more = {}) {
  const work = {
    caseId: newCaseId(),
    definition: 'd',
    binding: 'b',
    scope: '{}',
    opener: { agent: 'a' },
    tools: [],
    models: [],
    ...more,
  };
  const record = { format: 1, id: newId('key'), ...home, agent: 'w', env: 'prod', revoked: false, work };
  const hash = hashKey(record.id);
  return {
    hash,
    // As edge took it in: by now, the expiry that it carries has passed.
    call: {
      v: 1,
      workspace: 'acme',
      agent: 'w',
      keyId: record.id,
      keyExpiresAt: 1,
      work,
      replyTo: newId('rep'),
    },
    put: (inMs) => tokens.put(hash, { ...record, expiresAt: Date.now() + inMs }),
    revoke: () => tokens.revoke(hash, record),
  };
}

async function reserved(base, amount = 0, budgets = {}) {
  const call = { ...base, id: newId('att'), snapshotVersion: 1, reservedMicroUsd: amount, reservedTokens: 0 };
  await reservations.ask(call, LONG);
  return { call, ...(await reservations.reserve(call, call, { budgets }, LONG)) };
}

test.each([
  ['renewed', 'send', (worker) => worker.put(-1000).then(() => worker.put(LONG))],
  ['renewed, and then put late', 'send', (worker) => worker.put(LONG).then(() => worker.put(-1000))],
  ['expired', 'expired', (worker) => worker.put(-1000)],
  ['forgotten', 'expired', () => undefined],
  ['revoked', 'revoked', (worker) => worker.put(LONG).then(worker.revoke)],
  ['revoked, and then put late', 'revoked', (worker) => worker.revoke().then(() => worker.put(LONG))],
])('a call whose token is %s meets %s at the fence', async (_, kind, prepare) => {
  const worker = newWorker();
  const call = { ...worker.call, kind: 'tool_call', receiptId: newId('rcpt') };
  await ring.enqueue(call, { timeoutMs: LONG, backlogBytesMax: 1e6 });
  await ring.admit(
    call,
    { ...call, kind: 'tool_permit', decision: { snapshotVersion: 1 } },
    { approvals: [], charges: [] },
  );
  const model = await reserved(worker.call);
  await prepare(worker);

  const isGood = kind === 'send';
  expect((await ring.fence(call, newId('att'), false)).kind).toBe(kind);
  expect(await reservations.start(model.call, newId('att'), LONG)).toEqual(isGood ? model.call : 'revoked');
  expect(await ring.isRevoked({ ...call, caseId: call.work.caseId })).toBe(!isGood);
  const record = await new RedisKeyCache(link).find(worker.hash);
  expect(record?.revoked === false && record.expiresAt > Date.now()).toBe(isGood);
});

test("racing calls cannot pass a binding's budget, and what they do not use comes back", async () => {
  const worker = newWorker({ budgetMicroUsd: 100 });
  await worker.put(LONG);
  const reserve = (amount) => reserved(worker.call, amount, { binding: 100 });
  const tried = await Promise.all(Array.from({ length: 8 }, () => reserve(30)));
  const [first, second, third, ...others] = tried.filter(({ kind }) => kind === 'permitted');
  expect(others).toEqual([]);
  await reservations.release(first.call);
  await reservations.start(second.call, newId('att'), LONG);
  await reservations.settle(second.call, {
    outcome: 'succeeded',
    microUsd: 7,
    tokens: NO_TOKENS,
    durationMs: 0,
  });
  expect(third.kind).toBe('permitted');
  expect(await reserve(64)).toMatchObject({
    kind: 'over_budget',
    scope: 'binding',
    spentMicroUsd: 7,
    reservedMicroUsd: 30,
  });
  expect((await reserve(63)).kind).toBe('permitted');
});
