import { type Ending, errorBody, type Receipt } from '#libs/contracts';
import type { KeptEnding } from './additions.js';
import type { RecordingDeps } from './deps.js';

type Answer = Pick<Ending, 'result' | 'error'>;

/** What the caller is told: how the call ended, unless more has since been learnt of its outcome. */
export function answerFor(receipt: Receipt, { outcome, result, error }: KeptEnding): Answer {
  if (receipt.outcome === outcome) return { result, error };
  const account = `The answer to this call was lost, and it has since been found to have ${receipt.outcome}.`;
  return receipt.outcome === 'succeeded'
    ? { result: { encoding: 'text', mediaType: 'text/plain', body: `${account} Do not repeat it.` } }
    : { error: errorBody('vendor_error', account) };
}

/** The same for a repeat of the call. */
export async function keptAnswerFor({ reader, strongbox }: RecordingDeps, receipt: Receipt): Promise<Answer> {
  const { workspace, id, outcome } = receipt;
  const sealed = await reader.sealedResult(workspace, id);
  if (sealed)
    return answerFor(
      receipt,
      JSON.parse(strongbox.open('result', { workspace, receiptId: id }, sealed)) as KeptEnding,
    );
  return {
    error: errorBody(
      'not_found',
      `This call has already run, with outcome ${outcome}, and its result is no longer kept.`,
    ),
  };
}
