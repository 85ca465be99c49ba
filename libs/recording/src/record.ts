import assert from 'node:assert/strict';
import {
  type Ending,
  errorBody,
  type OutcomeMessage,
  type OutcomeOf,
  type Receipt,
  type Ring,
} from '#libs/contracts';
import { summaryOf } from '#libs/evidence';
import type { LedgerReader, LedgerWriter } from '#libs/sql';
import { additionOf } from './additions.js';
import type { GroupCommit } from './group-commit.js';
import type { Strongbox } from './strongbox.js';

export interface RecordingDeps {
  ringOf: (partition: number) => Ring;
  commits: GroupCommit;
  reader: LedgerReader;
  writer: LedgerWriter;
  strongbox: Strongbox;
}

type Answer = Pick<Ending, 'result' | 'error'>;

/** Commits a message to the ledger, and only then acts on it. */
export async function recordOutcome(
  deps: RecordingDeps,
  partition: number,
  message: OutcomeMessage,
): Promise<void> {
  if (message.kind === 'errand_done' || message.kind === 'vendor_event') return;
  const receipt = await deps.commits.commit(additionOf(message, deps.strongbox));
  const ring = deps.ringOf(partition);
  if (message.kind === 'intent') return ring.forward({ ...message, kind: 'tool_permit' });
  if (message.kind !== 'outcome' && message.kind !== 'replay') return;
  assert(receipt, 'a committed outcome has no receipt');
  const answer =
    message.kind === 'replay'
      ? { ...(await storedAnswer(deps, receipt)), replayed: true }
      : freshAnswer(message);
  // The reply pairs with its own ending, even if a late answer has already moved the receipt on.
  const outcome = message.kind === 'outcome' ? message.ending.outcome : receipt.outcome;
  await ring.complete(message, {
    v: 1,
    traceparent: message.traceparent,
    receipt: { ...summaryOf(receipt), outcome },
    ...answer,
  });
}

function freshAnswer({ ending }: OutcomeOf<'outcome'>): Answer {
  return { result: ending.result, error: ending.error };
}

async function storedAnswer(
  { reader, strongbox }: RecordingDeps,
  { workspace, id, outcome }: Receipt,
): Promise<Answer> {
  const sealed = await reader.sealedResult(workspace, id);
  if (sealed) return JSON.parse(strongbox.openResult({ workspace, receiptId: id }, sealed)) as Answer;
  return {
    error: errorBody(
      'not_found',
      `This call has already run, with outcome ${outcome}, and its result is no longer kept.`,
    ),
  };
}
