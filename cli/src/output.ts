// Control characters, line separators, and the marks that reorder text.
const HARMFUL = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** `text` on one line, with whatever a terminal would obey spelt out as in JSON. */
export function harmless(text: string): string {
  return text.replace(HARMFUL, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** As `harmless`, but line feeds stay. */
export function harmlessLines(text: string): string {
  return text.split('\n').map(harmless).join('\n');
}

/** Writes a command's result to stdout. */
export function print(text: string): void {
  process.stdout.write(`${harmlessLines(text)}\n`);
}

/** Writes to stderr what is not the result: progress, warnings and errors. */
export function note(text: string): void {
  process.stderr.write(`${harmlessLines(text)}\n`);
}

/** One line of JSON on stdout. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

type Cell = string | number | null | undefined;

/** Aligned columns, one line a row. An empty cell shows as a dash. */
export function table(rows: Cell[][]): string {
  const cells = rows.map((row) => row.map((cell) => harmless(String(cell ?? '')) || '-'));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  return cells
    .map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '))
    .map((line) => line.trimEnd())
    .join('\n');
}

/** A table on stdout or, with no rows, a sentence on stderr. */
export function printRows(headings: string[], rows: Cell[][], whenEmpty: string): void {
  if (rows.length === 0) note(whenEmpty);
  else print(table([headings, ...rows]));
}

/** "1 tool", "2 tools". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** `text` as one word of a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
