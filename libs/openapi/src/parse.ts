import { parse, YAMLParseError } from 'yaml';
import { messageOf, type Problem } from '#libs/contracts';

export interface Parsed {
  root: unknown;
  /** Where the key at the end of `keys` stands. */
  placeOf: (...keys: string[]) => { line?: number; column?: number };
}

export function parseDocument(text: string, file: string): Parsed | Problem {
  try {
    return { root: parse(text, { merge: true, logLevel: 'error' }), placeOf: () => ({}) };
  } catch (error) {
    const place = error instanceof YAMLParseError ? error.linePos?.[0] : undefined;
    return { file, line: place?.line, column: place?.col, message: messageOf(error) };
  }
}
