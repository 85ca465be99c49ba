import { createHash } from 'node:crypto';
import { type DriftReport, type Listing, type LockedTool, type Notice, oncePer } from '#libs/contracts';
import { changesBetween, digestOf } from './changes.js';

const DIFF_LENGTH_MAX = 16_384;
/** Later changes are named, with no diff. */
const DIFFS_MAX = 100;

function digestOver(digests: string[]): string {
  return createHash('sha256').update(digests.toSorted().join()).digest('hex');
}

const lockDigestOf = oncePer((locked: LockedTool[]) => digestOver(locked.map(({ digest }) => digest)));

/** A report says nothing of a lock that has been written since. */
export function reportOn(locked: LockedTool[], stored: DriftReport | undefined): DriftReport | undefined {
  return stored?.lockDigest === lockDigestOf(locked) ? stored : undefined;
}

/** `listed` is a listing, or why there is none. `last` is the report before, on the same lock. */
export function driftOf(
  locked: LockedTool[],
  listed: Listing | string,
  last: DriftReport | undefined,
  now: Date,
): DriftReport {
  const head = { format: 1, lockDigest: lockDigestOf(locked), checkedAt: now.toISOString() } as const;
  if (typeof listed === 'string') return { changes: [], ...last, ...head, fault: listed };
  const changes = changesBetween(locked, listed.tools).map(({ diff, ...change }, at) => {
    const kept = diff.slice(0, at < DIFFS_MAX ? DIFF_LENGTH_MAX : 0).toWellFormed();
    return { ...change, diff: kept.length < diff.length ? `${kept}…` : diff };
  });
  return { ...head, listingDigest: digestOver(listed.tools.map(digestOf)), changes };
}

/** One for each new state of drift. Its text holds none of the third party's words. */
export function driftNoticeOf(
  connection: string,
  report: DriftReport,
  last: DriftReport | undefined,
): Notice | undefined {
  const { changes, listingDigest = '', checkedAt } = report;
  if (changes.length === 0 || listingDigest === last?.listingDigest) return undefined;
  const [added, changed, removed] = ['added', 'changed', 'removed'].map(
    (kind) => changes.filter((change) => change.kind === kind).length,
  );
  return {
    id: ['drift', connection, listingDigest, last?.checkedAt ?? report.lockDigest].join('_'),
    type: 'connection.drifted',
    at: checkedAt,
    text:
      `The tools of ${connection} differ from its lock file: ${added} added, ${changed} changed, ${removed} removed. ` +
      `Calls still use the lock file. "counterfoil connectors drift ${connection}" shows the difference.`,
    data: {
      connection,
      added,
      changed,
      removed,
      tools: changes.slice(0, DIFFS_MAX).map(({ name, kind }) => ({ name, kind })),
    },
  };
}
