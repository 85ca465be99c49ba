import assert from 'node:assert/strict';
import { type Ending, errorBody, type OutcomeOf, type Receipt, type ReplyMessage } from '#libs/contracts';
import { summaryOf } from '#libs/evidence';
import type { KeptEnding } from './additions.js';
import type { RecordingDeps } from './deps.js';

const MADE_BEFORE = 'This call was made before, and may have taken effect, so it was not sent again.';

type Answer = Pick<Ending, 'result' | 'error'>;

export async function replyTo(
  deps: RecordingDeps,
  call: OutcomeOf<'outcome' | 'replay'>,
  receipt: Receipt | undefined,
): Promise<ReplyMessage> {
  const head = {
    v: 1,
    traceparent: call.traceparent,
    ...(call.kind === 'replay' && { replayed: true }),
  } as const;
  // Redis remembers a call that the database, restored from a backup, does not.
  if (call.kind === 'replay' && !receipt) {
    return {
      ...head,
      receipt: { id: call.replayOf, outcome: 'unknown', verification: 'unverified', trust: 'untrusted' },
      error: errorBody('outcome_unknown', `${MADE_BEFORE} Its receipt is lost, so tell the user.`),
    };
  }
  assert(receipt, 'a committed outcome has no receipt');
  return {
    receipt: summaryOf(receipt),
    ...head,
    ...(receipt.statement && { statement: receipt.statement, wrote: !call.decision?.tool?.readOnly }),
    ...(call.kind === 'replay' ? await keptAnswerFor(deps, receipt) : answerFor(receipt, call.ending)),
  };
}

/** What the caller is told: how the call ended, unless more has since been learnt of its outcome. */
function answerFor(receipt: Receipt, { outcome, result, error }: KeptEnding): Answer {
  if (receipt.outcome === outcome) return { result, error };
  const account = `The answer to this call was lost, and it has since been found to have ${receipt.outcome}.`;
  return receipt.outcome === 'succeeded'
    ? { result: { encoding: 'text', mediaType: 'text/plain', body: `${account} Do not repeat it.` } }
    : { error: errorBody('vendor_error', account) };
}

/** The same for a repeat of the call. */
async function keptAnswerFor({ reader, strongbox }: RecordingDeps, receipt: Receipt): Promise<Answer> {
  const { workspace, id, outcome } = receipt;
  const sealed = await reader.sealedResult(workspace, id);
  const kept = sealed && strongbox.open('result', { workspace, receiptId: id }, sealed);
  if (kept) return answerFor(receipt, JSON.parse(kept) as KeptEnding);
  if (outcome === 'unknown')
    return { error: errorBody('outcome_unknown', `${MADE_BEFORE} Read receipt ${id} with get_receipt.`) };
  return {
    error: errorBody(
      'not_found',
      `This call has already run, with outcome ${outcome}, and its result is no longer kept.`,
    ),
  };
}
