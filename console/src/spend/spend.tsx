import { Link } from 'react-router';
import type { SpendReport } from '#libs/contracts';
import { useRead } from '../api/index.js';
import { BudgetUse, Figures, Usd } from '../money/index.js';
import { Card, Empty, Icon, Loaded, Page, spelledOut, useFilters } from '../ui/index.js';
import { ByAgent, ByDay, ByModel } from './breakdowns.js';
import { daysOf, monthAfter, monthLabelOf } from './calendar.js';
import { DailyPlot, TotalPlot } from './plots.js';

const EVERY_MS = 10_000;

const todayInUtc = (): string => new Date().toISOString().slice(0, 10);

export function SpendPage() {
  const { filters, linkWith } = useFilters('month', 'agent');
  const report = useRead<SpendReport>(['spend'], { query: filters, everyMs: EVERY_MS, keep: true });
  const { agent } = filters;
  return (
    <Page
      title={agent ? `Spend of ${agent}` : 'Spend'}
      lead="What models and priced tools have cost. Days and months are in UTC."
      back={agent ? { to: linkWith({ agent: undefined }), label: 'All agents' } : undefined}
      actions={report.data && <Months month={report.data.month} />}
    >
      <Loaded query={report}>{(data) => <Report report={data} />}</Loaded>
    </Page>
  );
}

function Months({ month }: { month: string }) {
  const { linkWith } = useFilters('month');
  const step = (months: number, label: string) => (
    <Link
      className="button square"
      to={linkWith({ month: monthAfter(month, months) })}
      aria-label={label}
      title={label}
    >
      <Icon name={months < 0 ? 'left' : 'right'} />
    </Link>
  );
  return (
    <nav className="months" aria-label="Months">
      {step(-1, 'Month before')}
      <strong aria-live="polite">{monthLabelOf(month)}</strong>
      {todayInUtc().slice(0, 7) > month ? (
        step(1, 'Month after')
      ) : (
        <span className="button square" aria-hidden aria-disabled>
          <Icon name="right" />
        </span>
      )}
    </nav>
  );
}

function Report({ report }: { report: SpendReport }) {
  const { month, agent, microUsd, budgetMicroUsd: budget, calls, partials, items, itemCount } = report;
  const today = todayInUtc();
  const days = daysOf(report);
  const leading = report.days[0]?.parts.length ?? 0;
  const names = items.slice(0, leading).map(({ name }) => spelledOut(name));
  if (itemCount > leading) names.push('All others');
  return (
    <>
      <Figures
        of={[
          {
            label: 'Spent',
            value: <Usd of={microUsd} />,
            note: budget !== undefined && <BudgetUse spent={microUsd} budget={budget} />,
          },
          budget === undefined
            ? {
                label: 'Budget',
                value: 'None',
                note: (
                  <>
                    Set one with <code>budget_usd_month</code>
                  </>
                ),
              }
            : {
                label: 'Left in the budget',
                value: <Usd of={Math.max(0, budget - microUsd)} />,
                note: today.startsWith(month)
                  ? 'A call that might not fit is refused'
                  : 'By the budget as it is today',
              },
          {
            label: 'Calls',
            value: calls.toLocaleString('en'),
            note:
              partials > 0
                ? `${partials.toLocaleString('en')} charged by estimate`
                : 'To models and priced tools',
          },
        ]}
      />
      {microUsd === 0 ? (
        <Card flush>
          <Empty icon="chart" title={`Nothing was spent in ${monthLabelOf(month)}`}>
            Spend appears here when an agent calls a model, or a tool that has a price.
          </Empty>
        </Card>
      ) : (
        <>
          <div className="columns even level">
            <Card title="By day">
              <DailyPlot days={days} names={names} leading={leading} />
            </Card>
            <Card title={budget === undefined ? 'Running total' : 'Running total against the budget'}>
              <TotalPlot days={days} budget={budget} today={today} />
            </Card>
          </div>
          <ByDay days={days} names={names} />
          {agent === undefined && <ByAgent report={report} />}
          <ByModel report={report} leading={leading} />
        </>
      )}
    </>
  );
}
