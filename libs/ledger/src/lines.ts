import { TextDecoder } from 'node:util';
import { Fault } from './fault.js';

// The longest line of a bundle holds a compiled workspace.
const LINE_LENGTH_MAX = 128 * 2 ** 20;

export interface Line {
  /** Counted from 1. */
  number: number;
  record: Record<string, unknown>;
}

type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Reads JSON Lines one at a time. A BOM, CRLF, empty lines and Windows PowerShell's UTF-16 all pass. */
export async function* jsonLines(bytes: Bytes, lengthMax = LINE_LENGTH_MAX): AsyncGenerator<Line, void> {
  let [number, rest] = [1, ''];
  for await (const text of decoded(bytes)) {
    const pieces = text.split('\n');
    for (const [at, piece] of pieces.entries()) {
      rest += piece;
      if (rest.length > lengthMax) throw new Fault(`it is longer than ${lengthMax} characters`, number);
      if (at === pieces.length - 1) break;
      if (rest.trim() !== '') {
        const record = objectIn(rest);
        if (!record) throw new Fault('it is not a JSON object', number);
        yield { number, record };
      }
      [number, rest] = [number + 1, ''];
    }
  }
}

export function objectIn(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
    return isObject ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

/** A decoder for the file that begins with `start`. It drops the BOM. */
export function decoderFor(start: Uint8Array): TextDecoder {
  return new TextDecoder(start[0] === 0xff ? 'utf-16le' : 'utf-8');
}

async function* decoded(bytes: Bytes): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  for await (const chunk of bytes) yield (decoder ??= decoderFor(chunk)).decode(chunk, { stream: true });
  yield `${decoder?.decode() ?? ''}\n`;
}
