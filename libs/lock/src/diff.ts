const CONTEXT_LINES = 3;
/** Past this, the changed stretch is shown as removed and added whole. */
const COMPARISONS_MAX = 250_000;

/** Each line after "- ", "+ " or two spaces. A run of unchanged lines far from any change becomes "…". */
export function diffOf(before: string[], after: string[]): string {
  const lines = marked(before, after);
  const isShown = (at: number): boolean =>
    lines
      .slice(Math.max(at - CONTEXT_LINES, 0), at + CONTEXT_LINES + 1)
      .some((line) => !line.startsWith(' '));
  return lines
    .flatMap((line, at) => (isShown(at) ? line : at === 0 || isShown(at - 1) ? '  …' : []))
    .join('\n');
}

function marked(before: string[], after: string[]): string[] {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const same = (line: string): string => `  ${line}`;
  return [
    ...before.slice(0, head).map(same),
    ...aligned(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...before.slice(before.length - tail).map(same),
  ];
}

/** By the longest common subsequence. */
function aligned(before: string[], after: string[]): string[] {
  const width = after.length + 1;
  const isSmall = before.length * width <= COMPARISONS_MAX;
  const table = new Uint16Array(isSmall ? (before.length + 1) * width : 0);
  const common = (i: number, j: number): number => table[i * width + j] ?? 0;
  for (let i = isSmall ? before.length - 1 : -1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--)
      table[i * width + j] =
        before[i] === after[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
  }
  const lines: string[] = [];
  for (let i = 0, j = 0; i < before.length || j < after.length;) {
    const [old, fresh] = [before[i], after[j]];
    if (old !== undefined && old === fresh) {
      lines.push(`  ${old}`);
      [i, j] = [i + 1, j + 1];
    } else if (old !== undefined && (fresh === undefined || common(i + 1, j) >= common(i, j + 1))) {
      lines.push(`- ${old}`);
      i++;
    } else {
      lines.push(`+ ${fresh ?? ''}`);
      j++;
    }
  }
  return lines;
}
