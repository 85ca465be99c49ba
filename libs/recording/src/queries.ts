import type { QueryMessage, Receipt } from '#libs/contracts';
import type { LedgerHead } from '#libs/sql';
import type { RecordingDeps } from './record.js';
import type { StoredArguments } from './strongbox.js';

/** Gives `null` where there is no such thing. The asker decides who may see the answer. */
export async function answerQuery(
  { reader, writer, strongbox }: RecordingDeps,
  query: QueryMessage,
): Promise<Receipt | StoredArguments | LedgerHead | null> {
  switch (query.kind) {
    case 'receipt':
      return (await reader.receipt(query.workspace, query.receiptId)) ?? null;
    case 'arguments': {
      const sealed = await reader.sealedArguments(query.workspace, query.receiptId);
      return sealed ? strongbox.openArguments(query, sealed) : null;
    }
    case 'ledger_head':
      return (await writer.append(query.workspace, [])).head;
  }
}
