import type { Receipt, Step } from '#libs/contracts';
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
export function formatReceipt({ steps = [], ...receipt }: Receipt): string {
  const fields = table(Object.entries(receipt).map(([field, value]) => [field, textOf(value)]));
  return steps.length > 0 ? `${fields}\n\n${stepTable(steps)}` : fields;
}

function stepTable(steps: Step[]): string {
  return table([
    ['STEP', 'METHOD', 'HOST', 'KIND', 'OUTCOME', 'STATUS', 'VENDOR ID', 'SENT', 'ENDED', 'TRUST'],
    ...steps.map((step, at) => [
      at + 1,
      step.method,
      step.host,
      step.writes ? 'write' : 'read',
      step.outcome,
      step.vendorStatus,
      step.vendorRequestId,
      step.sentAt,
      step.endedAt,
      step.trust,
    ]),
  ]);
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(', ');
  return typeof value === 'string' ? value : JSON.stringify(value);
}
