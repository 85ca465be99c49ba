import type { LedgerHead, LedgerReader } from '#libs/sql';

/** JSON Lines: each leaf that `head` covers, in order, then its checkpoint. */
export async function* exportLedger(
  ledger: LedgerReader,
  workspace: string,
  head: LedgerHead,
): AsyncGenerator<string> {
  for await (const leaves of ledger.leaves(workspace, head.size)) {
    yield leaves.map((leaf) => `${JSON.stringify({ leaf })}\n`).join('');
  }
  yield `${JSON.stringify({ checkpoint: head.checkpoint })}\n`;
}
