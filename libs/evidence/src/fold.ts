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
  const late = all.find((entry) => entry.kind === 'late_answer');
  return late && receipt.outcome === 'unknown' ? { ...receipt, ...endingFactsOf(late) } : receipt;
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
