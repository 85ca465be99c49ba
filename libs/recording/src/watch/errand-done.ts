import { entryIdOf, IDEMPOTENCY_WINDOW_MS, type OutcomeOf, transportTrustOf } from '#libs/contracts';
import { answerOf, judge, waitBefore } from '#libs/effects';
import { keptResultOf, timeOf } from '../additions.js';
import type { RecordingDeps } from '../deps.js';
import { argumentsTextOf, evidenceEntryOf, findCall, type WatchedCall } from './call.js';
import { commitWatched } from './ending.js';
import { dueAfter, followUp } from './pursue.js';

type Done = OutcomeOf<'errand_done'>;
type Answer = NonNullable<Done['answer']>;

/** Records what an errand showed or, if it showed nothing, moves its call on to the next round. */
export async function recordErrand(deps: RecordingDeps, partition: number, done: Done): Promise<void> {
  const { workspace, receiptId, purpose, answer } = done;
  if (purpose === 'resend' && answer && isSuccess(answer)) await recordResend(deps, partition, done, answer);
  else {
    const call = await findCall(deps, workspace, receiptId);
    if (!call) return;
    const doubt = await weighAnswer(deps, call, done);
    if (doubt !== undefined) {
      const [now, round] = [Date.now(), done.round + 1];
      const checkUntil = Date.parse(call.receipt.checkUntil ?? timeOf(now));
      const runAt = now + waitBefore(round, checkUntil - now, done.retryAfterMs);
      await deps.watches.advance({ ...call.watch, round, runAt, dueAt: dueAfter(runAt, checkUntil), doubt });
    }
  }
  await followUp(deps, done);
}

/** Commits the evidence that the answer holds, or gives the reason that it holds none. */
async function weighAnswer(deps: RecordingDeps, call: WatchedCall, done: Done): Promise<string | undefined> {
  const { purpose, answer, fault, round, at } = done;
  const { effect } = call.tool;
  if (!answer) return `the ${purpose} got no answer: ${fault ?? 'no reason was given'}`;
  // A refused resend says nothing of the first request, nor does a vendor's own trouble say anything of an effect.
  const isTelling = isSuccess(answer) || answer.status === 404 || answer.status === 410;
  if (purpose === 'resend' || !effect || !isTelling)
    return `the ${purpose} was answered with ${answer.status}`;

  const known = { ...call.known, [purpose]: answerOf(answer.status, answer.result) };
  const judged = judge(effect, call.connection, purpose, known);
  if ('doubt' in judged)
    return `the ${purpose} was answered with ${answer.status}, and ${fault ?? judged.doubt}`;
  const evidence = {
    source: purpose,
    ...judged,
    observedAt: timeOf(at),
    via: effect[purpose]?.tool,
    // Tools from a lock file are not requests to the vendor, so their status is dispatch's own.
    vendorStatus: call.connection.lock ? undefined : answer.status,
    vendorId: answer.requestId,
  };
  await deps.commits.commit(
    { entry: evidenceEntryOf(done, String(round), evidence, answer.result?.body) },
    call.watch.traceparent,
  );
  return judged.finding === 'inconclusive' ? `the ${purpose} has no standing to settle it` : undefined;
}

// Recorded even with no watch left: the vendor may have acted on this very request.
async function recordResend(
  deps: RecordingDeps,
  partition: number,
  done: Done,
  answer: Answer,
): Promise<void> {
  const { workspace, receiptId, at } = done;
  const receipt = await deps.reader.receipt(workspace, receiptId);
  if (!receipt) return;
  const { result } = answer;
  const isReplayable = (await deps.reader.sealedResult(workspace, receiptId)) !== undefined;
  const watched = await deps.snapshots.watchedBy(receipt);
  const windowMs = Math.max(IDEMPOTENCY_WINDOW_MS, watched.tool.dedupe?.windowMs ?? 0);
  await commitWatched(deps, {
    ...watched,
    partition,
    traceparent: done.traceparent,
    argumentsText: await argumentsTextOf(deps, done),
    result: answer.judged ?? result,
    addition: {
      entry: {
        format: 1,
        kind: 'late_answer',
        entryId: entryIdOf(receiptId, 'late_answer', 'resend'),
        workspace,
        receiptId,
        outcome: 'succeeded',
        trust: transportTrustOf(watched.connection.tier),
        resent: true,
        vendorStatus: answer.status,
        vendorRequestId: answer.requestId,
        schemaMismatch: answer.schemaMismatch,
        sentAt: receipt.sentAt,
        endedAt: timeOf(at),
      },
      sealedResult: isReplayable
        ? keptResultOf(done, { outcome: 'succeeded', result }, deps.strongbox, windowMs)
        : undefined,
    },
  });
}

function isSuccess({ status }: Answer): boolean {
  return status >= 200 && status < 300;
}
