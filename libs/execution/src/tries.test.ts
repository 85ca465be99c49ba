import fc from 'fast-check';
import { NotReady } from '#libs/contracts';
import { retryWaitMs } from './retry.js';
import { sendWithRetries } from './tries.js';

const answered = (status, more = {}) => ({ kind: 'answered', status, ...more });
const DROPPED = { kind: 'unknown', reason: 'the vendor closed the connection' };
const REFUSED = { kind: 'not_sent', code: 'vendor_unreachable', reason: 'the vendor refused the connection' };

async function run(repeatable, exchanges, more = {}) {
  const tool = { readOnly: repeatable === 'read' };
  const timeouts = [];
  const { ending } = await sendWithRetries({
    tool,
    connection: { timeoutMs: 30_000, idempotency: repeatable === 'keyed' ? {} : undefined },
    permit: { receiptId: 'rcpt_1', decision: { tool } },
    leftMs: 55_000,
    breaker: { isOpen: false },
    signal: new AbortController().signal,
    send: async (timeoutMs) => exchanges[timeouts.push(timeoutMs) - 1],
    mayGoOn: async () => true,
    ...more,
  });
  return { ...ending, timeouts };
}

it.concurrent.each([
  ['read', [DROPPED, answered(503), answered(200)], 'succeeded', 200],
  ['read', [answered(502), answered(404)], 'failed', 404],
  ['read', [answered(503), REFUSED, REFUSED], 'failed', 503],
  ['read', [answered(500)], 'failed', 500],
  ['read', [answered(503, { shouldRetry: false })], 'failed', 503],
  ['read', [answered(403, { retryAfterMs: 0 }), answered(200)], 'succeeded', 200],
  ['read', [answered(401, { renewed: true }), answered(401, { renewed: true })], 'failed', 401],
  ['keyed', [answered(409, { shouldRetry: true }), answered(201)], 'succeeded', 201],
  ['keyed', [answered(503), answered(400)], 'unknown', 503],
  ['keyed', [answered(429), DROPPED], 'unknown', undefined],
  ['never', [REFUSED, answered(200)], 'succeeded', 200],
  ['never', [REFUSED, REFUSED, REFUSED], 'not_sent', undefined],
  ['never', [answered(429)], 'failed', 429],
])('%s: %j ends %s', async (repeatable, exchanges, outcome, vendorStatus) => {
  const ended = await run(repeatable, exchanges);
  expect([ended.outcome, ended.vendorStatus, ended.tries ?? 1]).toEqual([
    outcome,
    vendorStatus,
    exchanges.length,
  ]);
  expect(ended.timeouts).toHaveLength(exchanges.length);
});

it.concurrent.each([
  ['the deadline is near', { leftMs: 2500 }],
  ['the breaker has opened', { breaker: { isOpen: true } }],
  ['the fence says no', { mayGoOn: async () => false }],
  ['Redis is away', { mayGoOn: () => Promise.reject(new NotReady('Redis is away')) }],
  ['the replica is stopping', { signal: AbortSignal.abort() }],
])('keeps the answer in hand where %s', async (_, more) => {
  expect(await run('read', [answered(503), answered(200)], more)).toMatchObject({ vendorStatus: 503 });
});

it('gives a retry no more time than the call has', async () => {
  const { timeouts } = await run('read', [answered(503), answered(200)], { leftMs: 20_000 });
  expect(timeouts[1]).toBeLessThan(19_000);
});

it('waits as long as it is asked to or not at all, and never repeats a write that may have arrived', () => {
  const answer = fc.record(
    {
      kind: fc.constant('answered'),
      status: fc.oneof(fc.integer({ min: 200, max: 599 }), fc.constantFrom(403, 429, 503)),
      retryAfterMs: fc.nat(20_000),
      shouldRetry: fc.boolean(),
    },
    { requiredKeys: ['kind', 'status'] },
  );
  const tried = fc.record({
    exchange: fc.oneof(answer, fc.constant(DROPPED)),
    tries: fc.integer({ min: 1, max: 4 }),
    waitedMs: fc.nat(10_000),
  });
  const property = fc.property(tried, (each) => {
    expect(retryWaitMs(each, 'never')).toBeUndefined();
    const waitMs = retryWaitMs(each, 'read', () => 0.5);
    if (waitMs === undefined) return;
    expect(waitMs).toBeGreaterThanOrEqual(each.exchange.retryAfterMs ?? 100);
    expect(each.waitedMs + waitMs).toBeLessThanOrEqual(10_000);
    expect(each.tries).toBeLessThan(3);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
