import { NO_BYTES } from './relay.js';

/** Bytes held over between chunks. They are copied, so that tiny chunks cost no more than large ones. */
export class Pile {
  private store = NO_BYTES;
  length = 0;

  add(bytes: Buffer): void {
    const length = this.length + bytes.length;
    if (length > this.store.length) {
      const grown = Buffer.allocUnsafe(Math.max(length, this.store.length * 2));
      this.store.copy(grown, 0, 0, this.length);
      this.store = grown;
    }
    bytes.copy(this.store, this.length);
    this.length = length;
  }

  /** Empties the pile, returning what it held followed by `last`. */
  take(last = NO_BYTES): Buffer {
    if (this.length === 0) return last;
    this.add(last);
    const bytes = this.store.subarray(0, this.length);
    this.store = NO_BYTES;
    this.length = 0;
    return bytes;
  }
}
