import {
  claimantOf,
  type Id,
  isId,
  type KeyRecord,
  type Outcome,
  type Receipt,
  Refusal,
} from '#libs/contracts';
import { type Asker, inquire, type InquiryDeps } from './inquiry.js';

/** An agent's own receipt, once it is no longer `pending` or as it stands after `waitMs`. */
export async function inquireAfterReceipt(
  deps: InquiryDeps,
  asker: Asker,
  id: string,
  waitMs: number,
): Promise<Receipt> {
  const seen = isId('rcpt', id)
    ? await inquire(deps, asker, waitMs, () => lookFor(deps, asker.key, id), isSettled)
    : undefined;
  if (seen === undefined) throw new Refusal('not_found', 'You have no receipt with that id.');
  if (seen !== 'in_flight') return seen;
  throw new Refusal(
    'not_found',
    'This call is still in flight, so it has no receipt yet. Do not repeat the call: ask for its receipt again.',
    { retryable: true, inFlight: true },
  );
}

function isSettled(seen: Receipt | 'in_flight' | undefined): boolean {
  return seen !== 'in_flight' && seen?.verification !== 'pending';
}

async function lookFor(
  { ringOf, replies }: InquiryDeps,
  key: KeyRecord,
  receiptId: Id<'rcpt'>,
): Promise<Receipt | 'in_flight' | undefined> {
  const { workspace, partition } = key;
  // The state first: a call is `done` only once its receipt is committed, so it cannot slip between the two.
  const state = await ringOf(partition).stateOf({ workspace, receiptId }, claimantOf(key));
  const receipt = await replies.ask<Receipt>(partition, { v: 1, kind: 'receipt', workspace, receiptId });
  if (receipt && isOwn(receipt, key)) return receipt;
  return state === 'done' ? undefined : 'in_flight';
}

/** A worker also has those of its binding's earlier dispatches, so that it can learn what they did. */
function isOwn(receipt: Receipt, { agent, work }: KeyRecord): boolean {
  if (receipt.caseId !== work?.caseId) return false;
  return receipt.agent === agent || (work !== undefined && receipt.binding === work.binding);
}

const AFTER_OUTCOME: Record<Outcome, string> = {
  succeeded: 'The vendor accepted the call, but nothing has confirmed its effect. Do not repeat it.',
  failed: 'The call failed. Change it before you call again, or tell the user.',
  unknown:
    'Nobody knows whether this call took effect. Do not repeat it: tell the user, and give them this id.',
  not_sent: 'The call was never sent, so it is safe to make it again.',
  denied: 'The call was refused, and did not run.',
  held: 'The call was held for approval, and did not run. If it is made again once approved, that call has its own receipt.',
};

/** What a model should make of a receipt. */
export function adviceOnReceipt({ outcome, verification, statement, errorCode }: Receipt): string {
  if (errorCode === 'partly_done')
    return 'The call failed midway, and the steps that took effect were not undone. Do not simply repeat it: tell the user which they are.';
  if (statement)
    return `The call was ${statement}: only a third party says that it ran. Do not repeat it, or tell the user that it is confirmed.`;
  switch (verification) {
    case 'verified':
      return 'The effect is verified. You may tell the user that it is done.';
    case 'contradicted':
      return 'The evidence shows that the effect did not happen as asked. Do not report it as done, and tell the user before you try again.';
    case 'pending':
      return 'The effect is still being checked. Do not repeat the call or report it as done: call get_receipt again with wait_seconds, or tell the user that it is not confirmed yet.';
    case 'unverified':
      return AFTER_OUTCOME[outcome];
  }
}
