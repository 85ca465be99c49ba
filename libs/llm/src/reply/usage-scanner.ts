import type { JsonObject } from '#libs/json';
import { USAGE_BYTES_MAX } from '../limits.js';
import { parsedObject } from '../loose.js';
import { Pile } from './pile.js';

const [QUOTE, BACKSLASH, OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST] = Buffer.from('"\\{}[]');
const KEY = Buffer.from('usage');

/** Picks the top-level `usage` object out of JSON as it passes. A batch of embeddings is too large to hold. */
export class UsageScanner {
  usage: JsonObject | undefined;
  private pile: Pile | undefined;
  private depth = 0;
  private inString = false;
  private escaped = false;
  /** How much of the key the latest string has matched, or -1. */
  private matched = -1;

  push(chunk: Buffer): void {
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (this.inString) {
        if (byte === QUOTE && !this.escaped) this.inString = false;
        else if (this.matched >= 0) this.matched = byte === KEY[this.matched] ? this.matched + 1 : -1;
        this.escaped = byte === BACKSLASH && !this.escaped;
      } else if (byte === QUOTE) {
        this.inString = true;
        this.matched = this.depth === 1 ? 0 : -1;
      } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
        if (++this.depth === 2 && this.matched === KEY.length) [this.pile, start] = [new Pile(), at];
      } else if ((byte === CLOSE_OBJECT || byte === CLOSE_LIST) && --this.depth === 1 && this.pile) {
        this.usage = parsedObject(this.pile.take(chunk.subarray(start, at + 1)).toString());
        this.pile = undefined;
      }
    }
    if (this.pile && this.pile.length + chunk.length - start > USAGE_BYTES_MAX) this.pile = undefined;
    this.pile?.add(chunk.subarray(start));
  }
}
