import type { ReactNode } from 'react';
import { Badge } from '../ui/index.js';
import { exactUsd, percentOf, shareOf, usd } from './amounts.js';

const NEARLY_SPENT_PERCENT = 80;

/** With the exact amount on hover. */
export function Usd({ of }: { of: number }) {
  return (
    <span className="numeric" title={exactUsd(of)}>
      {usd(of)}
    </span>
  );
}

/** Always beside its figure, so it is hidden from screen readers. `fill` is a class that gives the colour. */
export function Bar({ part, whole, fill }: { part: number; whole: number; fill: string }) {
  const percent = whole === 0 ? 100 : Math.min(100, (100 * part) / whole);
  return (
    <svg className="bar" aria-hidden>
      {percent > 0 && <rect className={fill} width={`${Math.max(percent, 1)}%`} height="100%" />}
    </svg>
  );
}

export function BudgetUse({ spent, budget }: { spent: number; budget: number | undefined }) {
  if (budget === undefined) return <span className="soft">No budget</span>;
  const percent = percentOf(spent, budget);
  const tone = percent >= 100 ? 'danger' : percent >= NEARLY_SPENT_PERCENT ? 'warning' : undefined;
  const words = `${shareOf(spent, budget)} of ${usd(budget)}`;
  return (
    <span className="gauge">
      <Bar part={spent} whole={budget} fill={tone ? `fill-${tone}` : 'fill-plain'} />
      {tone ? (
        <Badge tone={tone} icon="alert">
          {words}
        </Badge>
      ) : (
        <span className="numeric">{words}</span>
      )}
    </span>
  );
}

/** The few numbers that a page leads with. */
export function Figures({ of }: { of: { label: string; value: ReactNode; note?: ReactNode }[] }) {
  return (
    <dl className="figures">
      {of.map(({ label, value, note }) => (
        <div key={label} className="card">
          <dt>{label}</dt>
          <dd className="figure">{value}</dd>
          {note && <dd className="soft small">{note}</dd>}
        </div>
      ))}
    </dl>
  );
}
