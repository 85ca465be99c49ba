import assert from 'node:assert/strict';
import { entryIdOf, type QueryMessage, type Receipt, type Resolved } from '#libs/contracts';
import type { KeyRotation, LedgerHead } from '#libs/sql';
import type { RecordingDeps } from './deps.js';
import type { StoredArguments } from './strongbox.js';
import { resolveCall } from './watch/resolve.js';

/** Gives `null` where there is no such thing. The asker decides who may see the answer. */
export async function answerQuery(
  deps: RecordingDeps,
  query: QueryMessage,
): Promise<Receipt | StoredArguments | LedgerHead | KeyRotation | Resolved | null> {
  const { reader, writer, commits, strongbox } = deps;
  switch (query.kind) {
    case 'receipt':
      return (await reader.receipt(query.workspace, query.receiptId)) ?? null;
    case 'arguments': {
      const sealed = await reader.sealedArguments(query.workspace, query.receiptId);
      if (!sealed) return null;
      // Not `null`, which would say that they were erased.
      return (
        strongbox.openArguments(query, sealed) ?? assert.fail('the storage key does not open the arguments')
      );
    }
    case 'ledger_head':
      return (await writer.append(query.workspace, [])).head;
    case 'erase': {
      const { workspace, receiptId, by, reason } = query;
      const entryId = entryIdOf(receiptId, 'erasure');
      const entry = { format: 1, kind: 'erasure', entryId, workspace, receiptId, by, reason } as const;
      return (await commits.commit({ entry })) ?? null;
    }
    case 'resolve':
      return resolveCall(deps, query);
    case 'rotate_key':
      return writer.rotateKey(query.workspace, query.by, query.lost);
  }
}
