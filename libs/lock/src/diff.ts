import { diffArrays } from 'diff';

const CONTEXT_LINES = 3;
/** Past this, the text is shown as removed and added whole. */
const EDITS_MAX = 500;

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
  const runs = diffArrays(before, after, { maxEditLength: EDITS_MAX }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return runs.flatMap(({ value, added, removed }) =>
    value.map((line) => `${added ? '+' : removed ? '-' : ' '} ${line}`),
  );
}
