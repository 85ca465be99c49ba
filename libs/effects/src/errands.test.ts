import { nextErrand } from './errands.js';

const HOUR_MS = 3_600_000;
const watched = {
  tool: { readOnly: false },
  connection: { idempotency: { header: 'idempotency-key', windowMs: 24 * HOUR_MS }, timeoutMs: 30_000 },
};
const timeOf = (ms) => new Date(ms).toISOString();

it.each([
  [40_000, 'resend'],
  [121_000, undefined],
  [6 * HOUR_MS, undefined],
])('a call found lost %d ms after it was sent gets %s', (endedAt, purpose) => {
  const receipt = {
    outcome: 'unknown',
    evidence: [],
    receivedAt: timeOf(0),
    sentAt: timeOf(10),
    endedAt: timeOf(endedAt),
    checkUntil: timeOf(endedAt + HOUR_MS),
  };
  expect(nextErrand(watched, receipt, 0, endedAt)?.purpose).toBe(purpose);
});
