import { entryIdOf, type QueryMessage, type Resolved } from '#libs/contracts';
import { nextErrand } from '#libs/effects';
import { timeOf } from '../additions.js';
import type { RecordingDeps } from '../deps.js';
import { findCall } from './call.js';

/** Records an operator's decision on a call that ended `unknown`. */
export async function resolveCall(
  deps: RecordingDeps,
  { workspace, receiptId, outcome, by, reason }: Extract<QueryMessage, { kind: 'resolve' }>,
): Promise<Resolved | null> {
  const before = await deps.reader.receipt(workspace, receiptId);
  if (!before) return null;
  if (!before.resolution) {
    if (before.outcome !== 'unknown')
      return { refusal: `Only an unknown outcome can be resolved, and this one is ${before.outcome}.` };
    if (before.endedAt === undefined)
      return { refusal: 'This call is still in flight. Try again once it has ended.' };
    const call = await findCall(deps, workspace, receiptId);
    // An operator who marks it failed will do the work again, and a resend would then do it twice.
    // The last one may start as its time ends, and runs for up to the timeout.
    if (
      call &&
      nextErrand(call, before, call.watch.round, Date.now() - call.connection.timeoutMs)?.purpose === 'resend'
    )
      return {
        refusal:
          "This call is being sent again under the vendor's idempotency key. Try again in three minutes.",
      };
  }
  const entryId = entryIdOf(receiptId, 'resolution');
  const receipt = await deps.commits.commit({
    entry: {
      format: 1,
      kind: 'resolution',
      entryId,
      workspace,
      receiptId,
      outcome,
      by,
      reason,
      at: timeOf(Date.now()),
    },
  });
  const first = receipt?.resolution;
  if (!receipt || !first) return null;
  // The same decision again is a retry.
  return first.outcome === outcome && first.reason === reason
    ? { receipt }
    : { refusal: `${first.by} has already resolved this call as ${first.outcome}.` };
}
