const EDGE_BYTES = 128;

export interface LineListeners {
  line(text: string): void;
  /** Hears only how a line began and ended. */
  overlong(head: string, tail: string): void;
}

/** Gives the function to feed bytes to. It never holds more of a line than `bytesMax`. */
export function splitLines(bytesMax: number, listeners: LineListeners): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let bytes = 0;
  let head: string | undefined;
  return (chunk) => {
    for (let from = 0; from < chunk.length;) {
      const end = chunk.indexOf('\n', from);
      const part = chunk.subarray(from, end < 0 ? undefined : end);
      from += part.length + 1;
      parts.push(part);
      bytes += part.length;
      if (bytes > bytesMax) {
        const held = Buffer.concat(parts);
        head ??= held.toString('utf8', 0, EDGE_BYTES);
        parts = [Buffer.from(held.subarray(-EDGE_BYTES))];
      }
      if (end < 0) return;
      const [text, begun] = [Buffer.concat(parts).toString(), head];
      [parts, bytes, head] = [[], 0, undefined];
      if (begun === undefined) listeners.line(text);
      else listeners.overlong(begun, text);
    }
  };
}
