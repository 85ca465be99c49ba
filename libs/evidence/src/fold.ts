import type { CallEntry, EndingFacts, Positioned, Receipt, ReceiptSummary } from '#libs/contracts';

/** A receipt from the entries about one call, in ledger order. */
export function foldReceipt(entries: Positioned<CallEntry>[]): Receipt | undefined {
  const all = entries.map(({ entry }) => entry);
  const opening =
    all.find((entry) => entry.kind === 'outcome') ?? all.find((entry) => entry.kind === 'intent');
  if (!opening) return undefined;
  const { format, entryId, kind, receiptId, ...facts } = opening;
  const receipt: Receipt = {
    id: receiptId,
    // An intent alone says that the call may be on its way.
    outcome: 'unknown',
    verification: 'unverified',
    trust: 'gateway_observed',
    ...facts,
    replays: all.filter((entry) => entry.kind === 'replay').length,
    positions: entries.map(({ position }) => position),
  };
  const ending = endingEntryOf(entries);
  return ending?.kind === 'late_answer' ? { ...receipt, ...endingFactsOf(ending) } : receipt;
}

/** The entry that says how a call ended. A late answer settles only `unknown`, whichever came first. */
export function endingEntryOf(entries: Positioned<CallEntry>[]): (CallEntry & EndingFacts) | undefined {
  const all = entries.map(({ entry }) => entry);
  const outcome = all.find((entry) => entry.kind === 'outcome');
  if (outcome && outcome.outcome !== 'unknown') return outcome;
  return all.find((entry) => entry.kind === 'late_answer') ?? outcome;
}

function endingFactsOf({
  outcome,
  trust,
  errorCode,
  vendorStatus,
  vendorRequestId,
  sentAt,
  endedAt,
}: EndingFacts): EndingFacts {
  return { outcome, trust, errorCode, vendorStatus, vendorRequestId, sentAt, endedAt };
}

export function summaryOf({ id, outcome, verification, trust }: Receipt): ReceiptSummary {
  return { id, outcome, verification, trust };
}
