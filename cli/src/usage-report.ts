import { InvalidArgumentError } from 'commander';
import { formatUsd, NO_USAGE, type UsageCounts, type UsageTotal } from '#libs/contracts';

/** Only the usage of a case has a `binding`. */
export const DIMENSIONS = ['day', 'agent', 'binding', 'model', 'tool'] as const;
export type Dimension = (typeof DIMENSIONS)[number];

type Label = 'day' | 'agent' | 'binding' | 'kind' | 'name';
export type UsageRow = Partial<Record<Label, string>> & UsageCounts;

const FIGURES: Record<string, (row: UsageCounts) => string | number> = {
  calls: (row) => row.calls,
  failures: (row) => row.failures,
  mean_ms: (row) => Math.round(row.durationMs / Math.max(row.calls, 1)),
  input: (row) => row.inputTokens,
  cache_read: (row) => row.cacheReadTokens,
  cache_write: (row) => row.cacheWriteTokens,
  output: (row) => row.outputTokens,
  partial: (row) => row.partials,
  usd: (row) => formatUsd(row.microUsd),
};

/** Parses `--by`. */
export function dimensionsOf(text: string): Dimension[] {
  return text.split(',').map((word) => {
    const dimension = DIMENSIONS.find((each) => each === word.trim());
    if (!dimension) throw new InvalidArgumentError(`It must list some of ${DIMENSIONS.join(', ')}.`);
    return dimension;
  });
}

/** Sums over whatever `by` leaves out. With just one of `model` and `tool`, the other kind is left out too. */
export function reportOf(
  totals: UsageTotal[],
  by: readonly Dimension[] = DIMENSIONS.filter((each) => each !== 'binding'),
): { rows: UsageRow[]; headings: string[]; cells: (string | number | undefined)[][] } {
  const kinds: string[] = by.filter((each) => each === 'model' || each === 'tool');
  const labels = [
    ...new Set(
      by.flatMap((each): Label[] => (each === 'model' || each === 'tool' ? ['kind', 'name'] : [each])),
    ),
  ];
  const groups = new Map<string, UsageRow>();
  for (const total of totals.filter(({ kind }) => kinds.length === 0 || kinds.includes(kind))) {
    const key = labels.map((label) => total[label]).join('\0');
    const row = groups.get(key) ?? {
      ...Object.fromEntries(labels.map((label) => [label, total[label]])),
      ...NO_USAGE,
    };
    for (const count of Object.keys(NO_USAGE) as (keyof UsageCounts)[]) row[count] += total[count];
    groups.set(key, row);
  }
  const rows = [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
  return {
    rows,
    headings: [...labels, ...Object.keys(FIGURES)],
    cells: rows.map((row) => [
      ...labels.map((label) => row[label]),
      ...Object.values(FIGURES).map((figure) => figure(row)),
    ]),
  };
}
