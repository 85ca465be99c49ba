// Whatever draws nothing, passes for a space, or turns the text around it. U+2800 is a blank braille cell.
const UNSEEN = String.raw`[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
// Accents can be piled high enough to cover another line. UTS 39 allows four in a row.
const PILED = String.raw`[\p{Mn}\p{Me}](?<=[\p{Mn}\p{Me}]{5})`;
// A run with no bound would overflow the stack.
const hiddenBut = (kept: string) => new RegExp(`((?:(?!${kept})${UNSEEN}|${PILED}){1,1000})`, 'u');
const HIDDEN = hiddenBut(' ');
const HIDDEN_IN_LINES = hiddenBut(String.raw`[ \t\n]|\r\n`);

/** Plain text at even places. At odd ones, a run of hidden characters as JSON would escape them. */
export function revealed(text: string, keepLines = false): string[] {
  return text.split(keepLines ? HIDDEN_IN_LINES : HIDDEN).map((part, at) => (at % 2 ? escaped(part) : part));
}

export function spelledOut(text: string, keepLines = false): string {
  return revealed(text, keepLines).join('');
}

export function hasHidden(text: string): boolean {
  return HIDDEN_IN_LINES.test(text);
}

function escaped(run: string): string {
  return run.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export interface Token {
  kind: 'key' | 'string' | 'literal' | 'mark';
  text: string;
}

const TOKEN = /"[^"]*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^ \t\r\n{}[\],:]+/g;
const INDENT_MAX = 16;

// Escapes are blanked first: a pattern that stepped over each would overflow the stack on a long string of them.
function piecesOf(json: string): string[] {
  const matches = json.replace(/\\./g, '__').matchAll(TOKEN);
  return Array.from(matches, ({ index, 0: { length } }) => json.slice(index, index + length));
}

/** Indents JSON text without parsing it, so that numbers keep their digits and keys their order. */
export function laidOut(json: string): Token[] {
  let depth = 0;
  const newLine = (step: number) => `\n${'  '.repeat(Math.max(0, Math.min((depth += step), INDENT_MAX)))}`;
  return piecesOf(json).map((text, at, all): Token => {
    if (text === '{' || text === '[') return { kind: 'mark', text: text + newLine(1) };
    if (text === '}' || text === ']') return { kind: 'mark', text: newLine(-1) + text };
    if (text === ',') return { kind: 'mark', text: text + newLine(0) };
    if (text === ':') return { kind: 'mark', text: ': ' };
    if (text.startsWith('"')) return { kind: all[at + 1] === ':' ? 'key' : 'string', text };
    return { kind: /^[{[]/.test(text) ? 'mark' : 'literal', text };
  });
}

const GIST_LENGTH_MAX = 200;
const GIST_READ_MAX = 4000;

/** The first values of JSON text on one line, each under its own key, to tell the rows of a list apart. */
export function gistOf(json: string): string {
  // The quote ends a string that the cut falls in.
  const gist = laidOut(json.length > GIST_READ_MAX ? `${json.slice(0, GIST_READ_MAX)}…"` : json)
    .map(({ kind, text }, at, all) => {
      if (kind === 'key') return all[at + 2]?.text.startsWith('{') ? '' : `${text.slice(1, -1)}: `;
      return kind === 'mark' ? (/^[[\],]+/.exec(text.trim())?.[0].replace(',', ', ') ?? '') : text;
    })
    .join('');
  return gist.length > GIST_LENGTH_MAX ? `${gist.slice(0, GIST_LENGTH_MAX)}…` : gist;
}
