import type { Problem } from '#libs/contracts';

// A longer line is minified, and what it holds says nothing about one problem on it.
const LINE_LENGTH_MAX = 400;

/** What web pages, word processors and terminals put into copied text, and an editor hardly shows. */
const LOOKALIKES: [RegExp, string][] = [
  [/[^\P{Zs} ]/u, 'a no-break or other special space'],
  [/[‘’“”]/, 'a curly quote'],
  [/[^\P{Cc}\t]|\p{Cf}/u, 'an invisible character'],
  [/[\uFF01-\uFF5E]/, 'a full-width character'],
];

/** Adds to each finding whatever on its line looks right and is not. Parsers call it an invalid token. */
export function withHints(found: Problem[], textOf: (file: string) => string | undefined): Problem[] {
  const files = new Map<string, string[]>();
  return found.map((problem) => {
    const { file, line, message } = problem;
    if (line === undefined) return problem;
    if (!files.has(file))
      files.set(
        file,
        textOf(file)
          ?.replace(/^\uFEFF/, '')
          .split(/\r\n?|\n/) ?? [],
      );
    const hint = hintFor(files.get(file)?.[line - 1] ?? '');
    return hint ? { ...problem, message: `${message} (${hint})` } : problem;
  });
}

function hintFor(line: string): string | undefined {
  if (line.startsWith('```')) return 'this line is a Markdown fence; remove it';
  if (line.length > LINE_LENGTH_MAX) return undefined;
  for (const [pattern, name] of LOOKALIKES) {
    const match = pattern.exec(line);
    const code = match?.[0].codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    if (match && code) return `column ${match.index + 1} holds ${name}, U+${code}`;
  }
  return undefined;
}

/** YAML reads such a space as part of the key, and a spec's unknown keys are ignored, so no error follows. */
export function misindentedKeyIn(file: string, text: string): Problem[] {
  const match = /^ *\u00A0[ \u00A0]*(?:- )?[^\s:]+:(?=\s)/m.exec(text);
  if (!match) return [];
  const line = text.slice(0, match.index).split('\n').length;
  return [{ file, line, column: 1, message: 'this key is lost unless it is indented with plain spaces' }];
}
