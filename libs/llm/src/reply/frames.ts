import { Pile } from './pile.js';

const LF = 0x0a;
const CR = 0x0d;

/** Cuts a server-sent event stream into frames, each with its blank line, keeping every byte as it was. */
export class FrameSplitter {
  private readonly pile = new Pile();
  /** Line breaks in a row. */
  private breaks = 0;
  private afterCr = false;

  get heldBytes(): number {
    return this.pile.length;
  }

  push(chunk: Buffer): Buffer[] {
    const frames: Buffer[] = [];
    let { breaks, afterCr } = this;
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      let end = -1;
      if (byte !== LF && byte !== CR) {
        if (breaks >= 2) end = at;
        breaks = 0;
      } else {
        if (byte === CR || !afterCr) breaks++;
        // A closing CR waits for its LF, unless the line before showed that none will come.
        if (breaks >= 2 && (byte === LF || afterCr)) end = at + 1;
      }
      afterCr = byte === CR;
      if (end < 0) continue;
      frames.push(this.pile.take(chunk.subarray(start, end)));
      start = end;
      breaks = 0;
    }
    this.pile.add(chunk.subarray(start));
    this.breaks = breaks;
    this.afterCr = afterCr;
    return frames;
  }

  /** What came after the last blank line. */
  rest(): Buffer {
    return this.pile.take();
  }
}

/** A frame's `data` lines, joined. Undefined for a frame with none, such as a comment. */
export function dataOf(frame: Buffer): string | undefined {
  const text = frame.toString().replace(/^\ufeff/, '');
  let data: string | undefined;
  for (const line of text.includes('\r') ? text.split(/\r\n?|\n/) : text.split('\n')) {
    if (!line.startsWith('data:')) continue;
    const value = line.slice(line[5] === ' ' ? 6 : 5);
    data = data === undefined ? value : `${data}\n${value}`;
  }
  return data;
}
