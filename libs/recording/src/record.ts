import assert from 'node:assert/strict';
import {
  type LateAnswerEntry,
  merged,
  type OutcomeEntry,
  type OutcomeMessage,
  type OutcomeOf,
  type Receipt,
} from '#libs/contracts';
import type { Addition } from '#libs/sql';
import { additionOf, timeOf } from './additions.js';
import { replyTo } from './answer.js';
import type { RecordingDeps } from './deps.js';
import { completeLost } from './lost.js';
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
  if (message.kind === 'late_answer') return recordLateAnswer(deps, partition, message);
  await record(deps, partition, message);
}

/** Where Redis lost the call while the vendor had it, no outcome is coming, and the answer stands in for one. */
async function recordLateAnswer(
  deps: RecordingDeps,
  partition: number,
  answer: OutcomeOf<'late_answer'>,
): Promise<void> {
  const { workspace, receiptId } = answer;
  // Redis first: a call that it has finished has its outcome in the ledger already.
  if ((await deps.ringOf(partition).stateOf(answer)) === 'done') {
    await deps.lostCalls.settle({ workspace, partition }, answer);
    if (!(await deps.reader.receipt(workspace, receiptId))?.endedAt) {
      const receipt = await record(deps, partition, { ...answer, kind: 'outcome' });
      // Unless the sweep for orphans got in between.
      if (receipt?.endedAt === timeOf(answer.ending.endedAt)) return;
    }
  }
  await record(deps, partition, answer);
}

async function record(
  deps: RecordingDeps,
  partition: number,
  message: Parameters<typeof additionOf>[0],
): Promise<Receipt | undefined> {
  const addition = additionOf(message, deps.strongbox);
  const isWatched =
    (message.kind === 'outcome' || message.kind === 'late_answer') && message.decision?.tool?.watched;
  const receipt = await (isWatched
    ? commitEnding(deps, partition, message, addition)
    : deps.commits.commit(addition, message.traceparent));

  const ring = deps.ringOf(partition);
  if (message.kind === 'intent') await ring.forward(merged(message, { kind: 'tool_permit' }));
  if (message.kind === 'outcome' || message.kind === 'replay') {
    const reply = await replyTo(deps, message, receipt);
    if ((await ring.complete(message, reply)) === 'unknown_call')
      await completeLost(deps, { workspace: message.workspace, partition }, message, reply);
  }
  // Last, so that the caller does not wait for it.
  if (isWatched && receipt?.checkUntil !== undefined) await followUp(deps, message);
  return receipt;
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
