import type { Evidence } from '#libs/contracts';
import { rankOf } from './tiers.js';

/**
 * The piece of evidence that decides, whatever order they came in. A contradiction stands unless a
 * source of at least its trust dates a confirmation later; a tie, or no date, leaves it standing.
 */
export function decisiveAmong<E extends Evidence>(evidence: E[]): E | undefined {
  const confirmations = evidence.filter(({ finding }) => finding === 'confirms');
  const standing = evidence.filter(
    (each) => each.finding === 'contradicts' && !confirmations.some((later) => overturns(later, each)),
  );
  return (standing.length > 0 ? standing : confirmations).toSorted(
    (a, b) => rankOf(b.trust) - rankOf(a.trust),
  )[0];
}

function overturns(confirmation: Evidence, contradiction: Evidence): boolean {
  const [then, now] = [timeOf(contradiction), timeOf(confirmation)];
  return rankOf(confirmation.trust) >= rankOf(contradiction.trust) && now > then;
}

// An event may arrive at any time, so only its own date counts. NaN is neither before nor after anything.
function timeOf({ source, occurredAt, observedAt }: Evidence): number {
  return Date.parse(source === 'webhook' ? (occurredAt ?? '') : observedAt);
}
