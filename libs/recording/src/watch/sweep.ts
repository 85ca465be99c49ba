import { entryIdOf, NotReady, transportTrustOf } from '#libs/contracts';
import type { Watch } from '#libs/sql';
import { timeOf } from '../additions.js';
import type { RecordingDeps } from '../deps.js';
import { argumentsTextOf, callOf } from './call.js';
import { commitWatched } from './ending.js';
import { followUp, pursue } from './pursue.js';

const PAGE_SIZE = 500;
const AFTER_FAULT_MS = 60_000;
// Only to spare Redis a question about every call in flight.
const ORPHAN_AGE_MS = 5000;
const DAY_MS = 24 * 60 * 60_000;

/** Looks at a page of the watches that are due. Gives whether there may be more. */
export async function sweepWatches(deps: RecordingDeps, onFault: (error: unknown) => void): Promise<boolean> {
  const nextLookAt = async (watch: Watch): Promise<number | undefined> => {
    try {
      const call = await callOf(deps, watch);
      return call && (await pursue(deps, call));
    } catch (error) {
      if (error instanceof NotReady) throw error;
      // Put back, so that one watch cannot keep the others from their turn.
      onFault(error);
      return Date.now() + AFTER_FAULT_MS;
    }
  };
  const due = await deps.watches.due(Date.now(), PAGE_SIZE);
  await deps.watches.reschedule(
    await Promise.all(due.map(async (watch) => ({ watch, dueAt: await nextLookAt(watch) }))),
  );
  return due.length === PAGE_SIZE;
}

/** Ends as `unknown` each intent whose call Redis has lost, and starts to look for its effect. */
export async function closeOrphans(deps: RecordingDeps): Promise<void> {
  for (const { partition, intent } of await deps.watches.unended(Date.now() - ORPHAN_AGE_MS, PAGE_SIZE)) {
    // A call that Redis finished has its outcome in the ledger already, and this one is dropped as a repeat.
    if ((await deps.ringOf(partition).stateOf(intent)) !== 'done') continue;
    await commitWatched(deps, {
      ...(await deps.snapshots.watchedBy(intent)),
      partition,
      argumentsText: await argumentsTextOf(deps, intent),
      addition: {
        entry: {
          ...intent,
          kind: 'outcome',
          entryId: entryIdOf(intent.receiptId, 'outcome'),
          outcome: 'unknown',
          trust: transportTrustOf(intent.tier),
          errorCode: 'outcome_unknown',
          endedAt: timeOf(Date.now()),
        },
      },
    });
    await followUp(deps, intent);
  }
}

/** A body waits a day for its call. The event is remembered for the longest webhook window. */
export function sweepEvents({ events }: RecordingDeps): Promise<void> {
  return events.sweep({ bodies: Date.now() - DAY_MS, events: Date.now() - 30 * DAY_MS });
}
