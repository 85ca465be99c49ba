import type { UsageTotal } from '#libs/contracts';
import { Usd } from '../money/index.js';
import { Card, type Column, Table, Text } from '../ui/index.js';

type Line = Pick<UsageTotal, 'binding' | 'kind' | 'name' | 'calls' | 'microUsd'> & { tokens: number };

const keyOf = ({ binding, kind, name }: Omit<Line, 'tokens'>): string => `${binding} ${kind} ${name}`;

const COLUMNS: Column<Line>[] = [
  { header: 'Model or tool', cell: ({ name }) => <Text>{name}</Text> },
  { header: 'Binding', cell: ({ binding }) => binding },
  { header: 'Calls', cell: ({ calls }) => calls.toLocaleString('en'), end: true },
  {
    header: 'Tokens',
    cell: ({ kind, tokens }) => kind === 'model' && tokens.toLocaleString('en'),
    end: true,
  },
  { header: 'Cost', cell: ({ microUsd }) => <Usd of={microUsd} />, end: true, narrow: 'aside' },
];

/** What each binding used, summed over the days, dearest first. */
export function Cost({ usage }: { usage: UsageTotal[] }) {
  const lines = new Map<string, Line>();
  for (const used of usage) {
    const { calls = 0, microUsd = 0, tokens = 0 } = lines.get(keyOf(used)) ?? {};
    lines.set(keyOf(used), {
      ...used,
      calls: calls + used.calls,
      microUsd: microUsd + used.microUsd,
      tokens: tokens + used.inputTokens + used.cacheReadTokens + used.cacheWriteTokens + used.outputTokens,
    });
  }
  return (
    <Card title="Cost" flush>
      <Table
        label="Cost"
        columns={COLUMNS}
        rows={[...lines.values()].sort((a, b) => b.microUsd - a.microUsd)}
        keyOf={keyOf}
      />
    </Card>
  );
}
