import { bylineOf, type Receipt } from '#libs/contracts';

export const RECEIPT_COLUMNS = [
  'id',
  'receivedAt',
  'agent',
  'keyId',
  'tool',
  'tier',
  'outcome',
  'verification',
  'trust',
  'errorCode',
  'vendorStatus',
  'vendorRequestId',
  'policies',
  'snapshotVersion',
  'argumentsDigest',
  'requestId',
  'replays',
  'endedAt',
  'signedIn',
  'statement',
  'caseId',
  'binding',
] as const satisfies (keyof Receipt)[];

type Cell = string | number | undefined;

// Control characters, line separators, and the marks that reorder text.
const UNSEEN = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
// Where a spreadsheet would begin a formula. In much of Europe it also splits cells at semicolons.
const BEFORE_FORMULA = /(?<=^|;)(?=[\s"]*[=+\-@\uFF1D\uFF0B\uFF0D\uFF20])/g;

export function receiptCells(receipt: Receipt): Cell[] {
  const { policies, signedIn } = receipt;
  const cells = { ...receipt, policies: policies.join(' '), signedIn: signedIn && bylineOf(signedIn) };
  return RECEIPT_COLUMNS.map((column) => cells[column]);
}

/** One row of RFC 4180, in which no text can act as a formula, a new row or a terminal command. */
export function csvLine(cells: readonly Cell[]): string {
  return `${cells.map((cell) => (typeof cell === 'string' ? quoted(cell) : (cell ?? ''))).join(',')}\r\n`;
}

function quoted(text: string): string {
  const inert = text
    .replace(UNSEEN, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replace(BEFORE_FORMULA, "'");
  return /[",]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
