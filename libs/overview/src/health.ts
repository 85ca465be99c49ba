import type { ConnectionHealth, Receipt, RecentCall } from '#libs/contracts';

const BREAKER_OPEN_MS = 30_000;
const FAULTS_TO_FAIL = 3;
/** An older fault is forgiven once a later call has gone well. */
const FAULT_COUNTS_MS = 60 * 60_000;
/** These come of the caller or an operator, and say nothing of the vendor. */
const BLAMELESS = new Set(['cancelled', 'unauthorized', 'disconnected']);
const FAULTY_STATUSES = new Set([401, 408, 429]);

export function recentCallOf(receipt: Receipt): RecentCall {
  const { id, tool, receivedAt, outcome, verification, statement, checkUntil, errorCode, vendorStatus } =
    receipt;
  const refusedOneRequest =
    outcome === 'failed' &&
    errorCode === 'vendor_error' &&
    (vendorStatus === undefined || (vendorStatus < 500 && !FAULTY_STATUSES.has(vendorStatus)));
  const fault = outcome !== 'succeeded' && !refusedOneRequest && isTelling(receipt);
  const standing = { outcome, verification, statement, checkUntil };
  return { receiptId: id, tool, at: receivedAt, ...standing, errorCode, vendorStatus, fault };
}

/** A destructive call reads as `unknown` from its intent until it ends. That says nothing of the vendor yet. */
function isTelling({ outcome, verification, checkUntil, errorCode = '' }: Receipt | RecentCall): boolean {
  const isUnderWay = outcome === 'unknown' && verification === 'pending' && checkUntil === undefined;
  return !isUnderWay && !BLAMELESS.has(errorCode);
}

export interface Signs extends Omit<ConnectionHealth, 'state' | 'breakerOpen'> {
  disconnected: boolean;
  /** No agent's call can be sent for want of a secret, a login or a lock file. */
  incomplete: boolean;
}

/** The gravest sign decides. */
export function healthOf({ disconnected, incomplete, ...signs }: Signs, now: number): ConnectionHealth {
  const { recent, missingSecrets, missingLogins, drift } = signs;
  const telling = recent.filter(isTelling);
  const [latest] = telling;
  const ageOf = ({ at }: RecentCall): number => now - Date.parse(at);
  const breakerOpen = latest?.errorCode === 'breaker_open' && ageOf(latest) < BREAKER_OPEN_MS;
  const lastFew = telling.slice(0, FAULTS_TO_FAIL);
  const states = {
    disconnected,
    incomplete,
    failing: breakerOpen || lastFew.filter(({ fault }) => fault).length === FAULTS_TO_FAIL,
    degraded:
      telling.some((call) => call.fault && (call === latest || ageOf(call) < FAULT_COUNTS_MS)) ||
      missingSecrets.length + missingLogins.length > 0 ||
      drift?.state === 'drifted' ||
      drift?.state === 'failed',
    healthy: latest !== undefined,
  };
  const state = (Object.keys(states) as (keyof typeof states)[]).find((each) => states[each]) ?? 'idle';
  return { state, breakerOpen, ...signs };
}
