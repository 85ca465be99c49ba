import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { Gateway } from './subjects.js';

/** The receipts that answers have named, to be looked for in the ledgers. */
export class Receipts {
  private readonly byGateway = new Map<Gateway, Set<string>>();

  /** Gives a check that an answer names a receipt of its own. */
  noting(gateway: Gateway): (body: string) => boolean {
    const ids = this.byGateway.get(gateway) ?? new Set();
    this.byGateway.set(gateway, ids);
    return (body) => {
      const id = /rcpt_([0-9a-f]{32})/.exec(body)?.[1];
      // A copy, or the set would keep each whole answer.
      return id !== undefined && ids.size < ids.add(Buffer.from(id).toString()).size;
    };
  }

  async check(): Promise<void> {
    let count = 0;
    for (const [gateway, missing] of this.byGateway) {
      count += missing.size;
      const { body } = await gateway.admin('ledger/export');
      assert(body);
      for await (const line of createInterface(Readable.fromWeb(body))) {
        const { leaf = '{}' } = JSON.parse(line) as { leaf?: string };
        const { receiptId = '', outcome } = JSON.parse(leaf) as { receiptId?: string; outcome?: string };
        if (outcome === 'succeeded') missing.delete(receiptId.slice('rcpt_'.length));
      }
      assert.equal(missing.size, 0, 'answered calls are missing from the ledger');
    }
    console.log(`Every answer was a success, and all ${count} receipts are in their ledgers.`);
  }
}
