import type { DetailedError } from '@cedar-policy/cedar-wasm/nodejs';

interface Token {
  text: string;
  /** Where it starts in its statement. */
  at: number;
}

/** The text of one policy, from its first annotation to its semicolon. */
export interface Statement {
  text: string;
  /** Where it starts in its file. */
  start: number;
  tokens: Token[];
}

/** Something to tell a policy's author. `at` is an index into the statement's text. */
export interface Finding {
  severity: 'error' | 'warning';
  at: number;
  message: string;
}

const TOKEN = /\/\/[^\r\n]*|"(?:[^"\\]|\\[^])*"?|\w+|&&|\|\||\S/gu;
const JOINS = new Set(['&&', '||', '+', '-', '*', 'when', 'unless']);
const STEPS = new Set(['.', '[', '!']);
const BRACKET_DEPTH = 4;
// Once V8 has optimised Cedar's code its frames are larger, and evaluation overflows near 105 levels.
export const DEPTH_MAX = 64;

/** Cedar can split a file too, but tells no positions and stops at the first bad policy. */
export function statementsOf(source: string): Statement[] {
  const statements: Statement[] = [];
  let open: Statement | undefined;
  for (const { 0: text, index } of source.matchAll(TOKEN)) {
    if (text.startsWith('//')) continue;
    if (!open) statements.push((open = { text: '', start: index, tokens: [] }));
    open.tokens.push({ text, at: index - open.start });
    open.text = source.slice(open.start, index + text.length);
    if (text === ';') open = undefined;
  }
  return statements;
}

/**
 * A bound on how deep Cedar recurses for a policy. It is told from the tokens because Cedar does not
 * survive an overflow of its stack: every later call in the process would fail.
 */
export function depthOf({ tokens }: Statement): number {
  const fresh = { joins: 0, steps: 0, stepsMax: 0, inner: 0 };
  const outer: (typeof fresh)[] = [];
  let level = { ...fresh };
  const close = (): void => {
    const depth = level.joins + level.stepsMax + level.inner + BRACKET_DEPTH;
    level = outer.pop() ?? { ...fresh };
    level.inner = Math.max(level.inner, depth);
  };
  for (const [index, { text }] of tokens.entries()) {
    const isSign = text === '-' && tokens[index - 1]?.text === ',';
    if (text === 'if') level.joins += BRACKET_DEPTH;
    else if (JOINS.has(text) && !isSign) level.joins++;
    if (JOINS.has(text) || text === ',') level.steps = 0;
    else if (STEPS.has(text)) level.stepsMax = Math.max(level.stepsMax, ++level.steps);
    if ('([{'.includes(text)) {
      outer.push(level);
      level = { ...fresh };
    } else if (')]}'.includes(text)) close();
  }
  while (outer.length > 0) close();
  return level.joins + level.stepsMax + level.inner;
}

/** Where `name` is written, bare or quoted, for choice just after `after`. Else the policy's start. */
export function placeOf({ tokens }: Statement, name: string, after: string): number {
  const spells = ({ text }: Token, word: string): boolean => text === word || text === `"${word}"`;
  const follows = (index: number): boolean =>
    tokens.slice(Math.max(0, index - 3), index).some((token) => spells(token, after));
  const token =
    tokens.find((each, index) => spells(each, name) && follows(index)) ??
    tokens.find((each) => spells(each, name));
  return token?.at ?? 0;
}

/** One of Cedar's errors about a statement. Cedar counts in bytes of UTF-8. */
export function findingOf({ text }: Statement, { message, help, sourceLocations }: DetailedError): Finding {
  const [location] = sourceLocations ?? [];
  const at = Buffer.from(text).toString('utf8', 0, location?.start ?? 0).length;
  const parts = [message, location?.label, help].flatMap(
    (part) => part?.replace(/^(for policy `policy0`, |failed to parse policy from string: )/, '') ?? [],
  );
  return { severity: 'error', at, message: parts.join('; ') };
}
