import type { Receipt } from '#libs/contracts';
import { table } from './output.js';

export function outcomeOf({
  outcome,
  errorCode,
  statement,
}: Pick<Receipt, 'outcome' | 'errorCode' | 'statement'>): string {
  return errorCode ? `${outcome} (${errorCode})` : (statement ?? outcome);
}

/** A line a receipt. */
export function receiptTable(receipts: Receipt[]): string {
  return table([
    ['ID', 'RECEIVED', 'AGENT', 'TOOL', 'OUTCOME', 'VERIFICATION', 'REPLAYS'],
    ...receipts.map((each) => [
      each.id,
      each.receivedAt,
      each.agent,
      each.tool,
      outcomeOf(each),
      each.verification,
      each.replays,
    ]),
  ]);
}

/** A line a field, under the API's own names, with those that a later release adds. */
export function formatReceipt(receipt: Receipt): string {
  return table(Object.entries(receipt).map(([field, value]) => [field, textOf(value)]));
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(', ');
  return typeof value === 'string' ? value : JSON.stringify(value);
}
