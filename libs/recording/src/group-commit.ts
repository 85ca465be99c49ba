import { LRUCache } from 'lru-cache';
import { Batcher, lull } from '#libs/async';
import type { Receipt } from '#libs/contracts';
import type { Addition, LedgerWriter } from '#libs/sql';
import { commitSpan, committed, spanning, type Tracer } from '#libs/tracing';

const BATCH_SIZE_MAX = 256;
/** Only a thread with other work to do waits at all. */
const GATHER_MS_MAX = 50;

interface Slot {
  addition: Addition;
  receipt?: Receipt;
}

/** Gathers each workspace's entries, so that they share a transaction, an fsync and a signature. */
export class GroupCommit {
  private readonly batchers = new LRUCache<string, Batcher<Slot>>({ max: 10_000 });

  constructor(
    private readonly writer: LedgerWriter,
    private readonly tracer?: Tracer,
  ) {}

  /** Resolves once the entry is committed, with the receipt that it belongs to. */
  commit(addition: Addition, traceparent?: string | null): Promise<Receipt | undefined> {
    return spanning(
      this.tracer?.start(commitSpan(traceparent ?? undefined, addition.entry)),
      this.add(addition),
      committed,
    );
  }

  private async add(addition: Addition): Promise<Receipt | undefined> {
    const { workspace } = addition.entry;
    let batcher = this.batchers.get(workspace);
    if (!batcher)
      this.batchers.set(
        workspace,
        (batcher = new Batcher(
          (slots) => this.write(workspace, slots),
          BATCH_SIZE_MAX,
          () => lull(GATHER_MS_MAX),
        )),
      );
    const slot: Slot = { addition };
    await batcher.add(slot);
    return slot.receipt;
  }

  private async write(workspace: string, slots: Slot[]): Promise<void> {
    const { receipts } = await this.writer.append(
      workspace,
      slots.map(({ addition }) => addition),
    );
    for (const slot of slots) {
      const { entry } = slot.addition;
      if ('receiptId' in entry) slot.receipt = receipts.get(entry.receiptId);
    }
  }
}
