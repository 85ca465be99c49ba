import assert from 'node:assert/strict';
import type { LateAnswerEntry, OutcomeEntry, OutcomeMessage, OutcomeOf, Receipt } from '#libs/contracts';
import { summaryOf } from '#libs/evidence';
import type { Addition } from '#libs/sql';
import { additionOf } from './additions.js';
import { answerFor, keptAnswerFor } from './answer.js';
import type { RecordingDeps } from './deps.js';
import { commitWatched } from './watch/ending.js';
import { recordErrand } from './watch/errand-done.js';
import { recordVendorEvent } from './watch/events.js';
import { followUp } from './watch/pursue.js';

/** Commits a message to the ledger, and only then acts on it. */
export async function recordOutcome(
  deps: RecordingDeps,
  partition: number,
  message: OutcomeMessage,
): Promise<void> {
  if (message.kind === 'errand_done') return recordErrand(deps, partition, message);
  if (message.kind === 'vendor_event') return recordVendorEvent(deps, message);
  const addition = additionOf(message, deps.strongbox);
  const isWatched =
    (message.kind === 'outcome' || message.kind === 'late_answer') && message.decision?.tool?.watched;
  const receipt = await (isWatched
    ? commitEnding(deps, partition, message, addition)
    : deps.commits.commit(addition, message.traceparent));

  const ring = deps.ringOf(partition);
  if (message.kind === 'intent') return ring.forward({ ...message, kind: 'tool_permit' });
  if (message.kind === 'outcome' || message.kind === 'replay') {
    assert(receipt, 'a committed outcome has no receipt');
    const answer =
      message.kind === 'replay'
        ? { ...(await keptAnswerFor(deps, receipt)), replayed: true }
        : answerFor(receipt, message.ending);
    await ring.complete(message, {
      v: 1,
      traceparent: message.traceparent,
      receipt: summaryOf(receipt),
      ...(receipt.statement && { statement: receipt.statement, wrote: !message.decision?.tool?.readOnly }),
      ...answer,
    });
  }
  // Last, so that the caller does not wait for it.
  if (isWatched && receipt?.checkUntil !== undefined) await followUp(deps, message);
}

async function commitEnding(
  deps: RecordingDeps,
  partition: number,
  {
    traceparent,
    workspace,
    decision,
    ending,
    arguments: argumentsText,
  }: OutcomeOf<'outcome' | 'late_answer'>,
  addition: Addition,
): Promise<Receipt | undefined> {
  assert(decision?.tool, 'a watched call has no tool');
  const { tool, snapshotVersion } = decision;
  return commitWatched(deps, {
    ...(await deps.snapshots.watchedBy({ workspace, tool: tool.id, snapshotVersion })),
    partition,
    traceparent,
    addition: addition as Addition & { entry: OutcomeEntry | LateAnswerEntry },
    argumentsText,
    result: ending.bodyLost ? undefined : (ending.judged ?? ending.result),
  });
}
