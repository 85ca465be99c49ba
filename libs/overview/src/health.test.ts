import { healthOf, recentCallOf } from './health.js';

const NOW = Date.parse('2027-01-10T12:00:00Z');
const call = (secondsAgo, outcome, more = {}) =>
  recentCallOf({
    id: 'r',
    tool: 't',
    receivedAt: new Date(NOW - secondsAgo * 1000).toISOString(),
    outcome,
    ...more,
  });
const good = (secondsAgo) => call(secondsAgo, 'succeeded');
const lost = (secondsAgo) => call(secondsAgo, 'unknown', { errorCode: 'timeout' });
const underWay = (secondsAgo) => call(secondsAgo, 'unknown', { verification: 'pending' });
const turnedBack = (secondsAgo) => call(secondsAgo, 'not_sent', { errorCode: 'breaker_open' });

it.each([
  ['only a cancelled call', [call(1, 'not_sent', { errorCode: 'cancelled' })], 'idle'],
  ['a fault within the hour', [good(1), lost(3599)], 'degraded'],
  ['an older fault, then a success', [good(1), lost(3601)], 'healthy'],
  ['an old fault and nothing since', [lost(90_000)], 'degraded'],
  ['three calls under way', [underWay(1), underWay(1), underWay(2), good(9)], 'healthy'],
  ['a call under way after three faults', [underWay(1), lost(2), lost(3), lost(4)], 'failing'],
  ['an open breaker', [turnedBack(29), good(40)], 'failing'],
  ['a breaker that has had time to close', [turnedBack(31), good(40)], 'degraded'],
  ['a success after three faults', [good(1), lost(2), lost(3), lost(4)], 'degraded'],
])('judges a connection with %s', (_what, recent, state) => {
  const signs = { recent, missingSecrets: [], missingLogins: [], disconnected: false, incomplete: false };
  expect(healthOf(signs, NOW).state).toBe(state);
});
