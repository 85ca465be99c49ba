import { type ErrorCode, LineCounter, parseDocument, type YAMLError } from 'yaml';
import { AGENT_SLOT } from '#libs/contracts';
import type { Report } from '../report.js';
import { Place } from './place.js';
import { type Fault, ValueReader } from './values.js';

const CAUSES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'a tab is used to indent; YAML takes spaces only',
  MULTIPLE_DOCS: 'a second YAML document starts here; the file takes only one',
  NON_STRING_KEY: 'a key must be plain text',
  TAG_RESOLVE_FAILED: 'YAML tags are not supported; put text that starts with "!" in quotes',
  RESOURCE_EXHAUSTION: 'nested too deeply',
  BLOCK_AS_IMPLICIT_KEY:
    'a mapping cannot start here; check the indentation, or put text with ": " in quotes',
};

/** Gives the root of a YAML file, or reports why it has none. */
export function parseYaml(file: string, text: string, report: Report): Place | undefined {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    schema: 'core',
    stringKeys: true,
    resolveKnownTags: false,
    // The parser's own check takes quadratic time.
    uniqueKeys: false,
    // A pretty error quotes its line, which may hold a credential.
    prettyErrors: false,
  });
  const positionOf = (offset: number): { file: string; line: number; column: number } => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const add = ({ offset, message }: Fault): number =>
    report.problems.push({ ...positionOf(offset), message });

  const errors = [...document.errors, ...document.warnings].sort((a, b) => a.pos[0] - b.pos[0]);
  if (errors.length > 0) {
    // What follows a syntax error is mostly its echo, but each tab is a mistake of its own.
    const tabs = errors.filter(({ code }) => code === 'TAB_AS_INDENT');
    (tabs.length > 0 ? tabs : errors.slice(0, 1)).forEach((error) => add(faultOf(error, text)));
    return undefined;
  }

  const reader = new ValueReader();
  const value = document.contents && reader.read(document.contents);
  reader.faults.forEach(add);
  if (value === null) add({ offset: 0, message: 'the file is empty; it starts with "version: 1"' });
  if (value === null || value === undefined) return undefined;
  const start = document.contents?.range[0] ?? 0;
  return new Place({ report, spots: reader.spots, positionOf }, value, { key: start, value: start });
}

function faultOf({ code, pos, message }: YAMLError, text: string): Fault {
  if (text.startsWith(AGENT_SLOT, pos[0]))
    return { offset: pos[0], message: `inside { … }, put a name with ${AGENT_SLOT} in quotes` };
  // After a colon the parser repeats the text that it stopped at.
  return { offset: pos[0], message: CAUSES[code] ?? `invalid YAML: ${message.replace(/(?<=\w): .*/s, '')}` };
}
