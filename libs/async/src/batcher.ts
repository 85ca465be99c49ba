import { setImmediate as nextTurn } from 'node:timers/promises';
import { NotReady } from '#libs/contracts';

interface Waiting<T> {
  item: T;
  resolve: () => void;
  reject: (error: unknown) => void;
}

/**
 * Group commit: one `write` at a time, taking all that arrived during the last one.
 * No timer holds back a lone item. `write` must be all or nothing.
 */
export class Batcher<T> {
  private readonly queue: Waiting<T>[] = [];
  private writing = false;

  constructor(
    private readonly write: (items: T[]) => Promise<void>,
    private readonly sizeMax: number,
    /** Comes before each write that is not full. */
    private readonly gather: () => Promise<unknown> = nextTurn,
  ) {}

  /** Resolves once `item` is written. */
  add(item: T): Promise<void> {
    return new Promise((resolve, reject) => {
      this.queue.push({ item, resolve, reject });
      if (!this.writing) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.writing = true;
    while (this.queue.length > 0) {
      await (this.queue.length < this.sizeMax ? this.gather() : nextTurn());
      await this.settle(this.queue.splice(0, this.sizeMax));
    }
    this.writing = false;
  }

  private async settle(batch: Waiting<T>[]): Promise<void> {
    try {
      await this.write(batch.map(({ item }) => item));
      for (const { resolve } of batch) resolve();
    } catch (error) {
      // One bad item must not take its neighbours down with it.
      if (batch.length > 1 && !(error instanceof NotReady)) for (const one of batch) await this.settle([one]);
      else for (const { reject } of batch) reject(error);
    }
  }
}
