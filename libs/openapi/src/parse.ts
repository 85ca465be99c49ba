import { constructFromEvents, CORE_SCHEMA, mergeTag, parseEvents, YAMLException } from 'js-yaml5';
import { printParseErrorCode, visit } from 'jsonc-parser';
import type { Problem } from '#libs/contracts';
import { shorten } from './document.js';
import { DEPTH_MAX, Malformed, outlineOf } from './outline.js';

interface Place {
  line: number;
  column: number;
}

export interface Parsed {
  root: unknown;
  /** Where the key at the end of `keys` stands, or else the nearest key on the way to it. */
  placeOf: (...keys: string[]) => Place;
}

const SCHEMA = CORE_SCHEMA.withTags(mergeTag);

/** Reads YAML, or JSON where the name says so. `yaml` would take seven times as long over a large file. */
export function parseDocument(written: string, file: string): Parsed | Problem {
  const text = written.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const placeAt = placerOf(text);
  try {
    const source = /\.jsonc?(\.gz)?$/i.test(file) ? plainJsonOf(text) : text;
    const events = parseEvents(source, { maxDepth: DEPTH_MAX + 2 });
    const offsetOf = outlineOf(events, source);
    // The outline has bounded the merges, and refused the repeated keys that matter.
    const [root] = constructFromEvents(events, { source, schema: SCHEMA, json: true, maxTotalMergeKeys: -1 });
    return { root, placeOf: (...keys) => placeAt(offsetOf(keys)) };
  } catch (error) {
    if (error instanceof Malformed) return { file, ...placeAt(error.offset), message: error.message };
    if (!(error instanceof YAMLException)) throw error;
    const message = `invalid YAML: ${shorten(error.reason.replace(/\p{Cc}/gu, ' '), 200)}`;
    return { file, ...placeAt(error.mark?.position ?? 0), message };
  }
}

/** Blanks out comments, which leaves text that is YAML too. YAML alone would read a slip like `tru` as a string. */
function plainJsonOf(text: string): string {
  let plain = '';
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth > DEPTH_MAX) throw new Malformed(offset, `nested more than ${DEPTH_MAX} levels deep`);
  };
  const leave = (): number => depth--;
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onComment: (offset, length) => {
        plain +=
          text.slice(plain.length, offset) + text.slice(offset, offset + length).replace(/[^\n]/g, ' ');
      },
      onError: (code, offset) => {
        const cause = printParseErrorCode(code).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
        throw new Malformed(offset, `invalid JSON:${cause}`);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return plain + text.slice(plain.length);
}

// Places are asked for in document order, so counting goes on from the last one.
function placerOf(text: string): (offset: number) => Place {
  let [line, start, end] = [0, 0, -1];
  return (offset) => {
    if (offset < start) [line, end] = [0, -1];
    while (end < offset) {
      start = end + 1;
      end = text.indexOf('\n', start);
      if (end < 0) end = Infinity;
      line++;
    }
    return { line, column: offset - start + 1 };
  };
}
