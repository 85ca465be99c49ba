import { csvLine, RECEIPT_COLUMNS, receiptCells } from '#libs/audit';
import type { LedgerReader, ReceiptFilter } from '#libs/sql';

const PAGE_SIZE = 500;

/** Every receipt that matches, newest first. */
export async function* receiptsCsv(
  ledger: LedgerReader,
  workspace: string,
  filter: Omit<ReceiptFilter, 'limit' | 'before'>,
): AsyncGenerator<string> {
  yield csvLine(RECEIPT_COLUMNS);
  let before: number | undefined;
  do {
    const page = await ledger.receipts(workspace, { ...filter, before, limit: PAGE_SIZE });
    yield page.map((receipt) => csvLine(receiptCells(receipt))).join('');
    before = page[PAGE_SIZE - 1]?.positions[0];
  } while (before !== undefined);
}
