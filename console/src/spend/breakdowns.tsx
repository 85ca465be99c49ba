import type { SpendReport } from '#libs/contracts';
import { Bar, BudgetUse, shareOf, Usd } from '../money/index.js';
import { Badge, Card, type Column, Table, Text, useFilters } from '../ui/index.js';
import { type Day, dayLabelOf } from './calendar.js';
import { fillOf } from './plots.js';

type Charged = Pick<SpendReport, 'calls' | 'microUsd'>;
type Item = SpendReport['items'][number];

const SPENT: Column<Pick<Charged, 'microUsd'>> = {
  header: 'Spent',
  cell: ({ microUsd }) => <Usd of={microUsd} />,
  end: true,
  narrow: 'aside',
};
const CALLS: Column<Charged> = {
  header: 'Calls',
  cell: ({ calls }) => calls.toLocaleString('en'),
  end: true,
};

function shareColumn<Row extends Charged>(whole: number, fillFor: (row: Row) => string): Column<Row> {
  return {
    header: 'Share',
    cell: (row) => (
      <span className="gauge share">
        <Bar part={row.microUsd} whole={whole} fill={fillFor(row)} />
        <span className="numeric">{shareOf(row.microUsd, whole)}</span>
      </span>
    ),
  };
}

function cutNote(shown: unknown[], count: number) {
  return (
    shown.length < count && (
      <span className="soft small">
        The {shown.length} dearest of {count.toLocaleString('en')}
      </span>
    )
  );
}

export function ByAgent({ report: { agents, agentCount, microUsd } }: { report: SpendReport }) {
  const { linkWith } = useFilters('agent');
  return (
    <Card title="By agent" actions={cutNote(agents, agentCount)} flush>
      <Table
        label="Spend by agent"
        rows={agents}
        keyOf={({ name }) => name}
        linkOf={({ name }) => linkWith({ agent: name })}
        columns={[
          { header: 'Agent', cell: ({ name }) => <Text>{name}</Text> },
          shareColumn(microUsd, () => 'fill-plain'),
          {
            header: 'Budget',
            cell: (agent) => <BudgetUse spent={agent.microUsd} budget={agent.budgetMicroUsd} />,
          },
          CALLS,
          SPENT,
        ]}
      />
    </Card>
  );
}

export function ByModel({ report, leading }: { report: SpendReport; leading: number }) {
  const { items, itemCount, microUsd } = report;
  const tokens = (header: string, field: 'inputTokens' | 'outputTokens'): Column<Item> => ({
    header,
    cell: (item) => item.kind === 'model' && item[field].toLocaleString('en'),
    end: true,
  });
  const hasTools = items.some(({ kind }) => kind !== 'model');
  return (
    <Card
      title={hasTools ? 'By model and priced tool' : 'By model'}
      actions={cutNote(items, itemCount)}
      flush
    >
      <Table
        label="Spend by model"
        rows={items}
        keyOf={({ kind, name }) => `${kind} ${name}`}
        columns={[
          {
            header: hasTools ? 'Model or tool' : 'Model',
            cell: ({ kind, name }) => (
              <>
                <Text>{name}</Text> {kind !== 'model' && <Badge>Tool</Badge>}
              </>
            ),
          },
          shareColumn(microUsd, (item: Item) => fillOf(items.indexOf(item), leading)),
          tokens('Tokens in', 'inputTokens'),
          tokens('Tokens out', 'outputTokens'),
          CALLS,
          SPENT,
        ]}
      />
    </Card>
  );
}

/** All that the two plots draw. */
export function ByDay({ days, names }: { days: Day[]; names: string[] }) {
  return (
    <details className="card fold">
      <summary>Each day’s figures, as a table</summary>
      <Table
        label="Spend by day"
        rows={days.filter(({ microUsd }) => microUsd > 0)}
        keyOf={({ day }) => day}
        columns={[
          { header: 'Day', cell: ({ day }) => dayLabelOf(day) },
          ...names.map((header, at) => ({
            header,
            cell: ({ parts }: Day) => <Usd of={parts[at] ?? 0} />,
            end: true,
          })),
          SPENT,
          { header: 'Running total', cell: ({ totalMicroUsd }) => <Usd of={totalMicroUsd} />, end: true },
        ]}
      />
    </details>
  );
}
