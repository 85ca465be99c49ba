import type { ReactNode } from 'react';
import { usd } from '../money/index.js';
import { Text } from '../ui/index.js';
import { type Day, dayLabelOf } from './calendar.js';
import { labelsOf, ticksTo } from './scale.js';

const DAYS_A_WEEK = 7;
const BAR_WIDTH = 0.72;

/** Places are percentages of the frame, so a plot fits any width and its words keep their size. */
interface Places {
  x: (day: number) => number;
  y: (microUsd: number) => number;
}

interface FrameProps {
  /** What someone who cannot see it should take from it. */
  summary: string;
  days: Day[];
  highest: number;
  tipOf: (day: Day) => string;
  children: (places: Places) => ReactNode;
}

function Frame({ summary, days, highest, tipOf, children }: FrameProps) {
  const ticks = ticksTo(highest);
  const labels = labelsOf(ticks);
  const x = (day: number) => (100 * day) / days.length;
  const y = (microUsd: number) => 100 - (100 * microUsd) / Math.max(...ticks);
  const gutter = `${Math.max(...labels.map(({ length }) => length)) + 1}ch`;
  return (
    <div className="plot" style={{ paddingLeft: gutter }}>
      <svg role="img" aria-label={summary}>
        {ticks.map((tick, at) => (
          <g key={tick}>
            <line className="plot-rule" x2="100%" y1={`${y(tick)}%`} y2={`${y(tick)}%`} />
            <text x={-8} y={`${y(tick)}%`} dy="0.35em" textAnchor="end">
              {labels[at]}
            </text>
          </g>
        ))}
        {children({ x, y })}
        {days.map((day, at) => (
          <g key={day.day}>
            {at % DAYS_A_WEEK === 0 && (
              <text x={`${x(at + 0.5)}%`} y="100%" dy="1.5em" textAnchor="middle">
                {dayLabelOf(day.day)}
              </text>
            )}
            <rect className="plot-day" x={`${x(at)}%`} width={`${x(1)}%`} height="100%">
              <title>{`${dayLabelOf(day.day)}: ${tipOf(day)}`}</title>
            </rect>
          </g>
        ))}
      </svg>
    </div>
  );
}

function Legend({ of }: { of: { name: string; mark: string }[] }) {
  return (
    <ul className="legend" aria-label="Legend">
      {of.map(({ name, mark }) => (
        <li key={mark}>
          <i className={mark} />
          <Text>{name}</Text>
        </li>
      ))}
    </ul>
  );
}

/** The colour of an item. Those past the leading ones share one. */
export function fillOf(place: number, leading: number): string {
  return place < leading ? `fill-${place + 1}` : 'fill-rest';
}

/** `names` are those of each day's parts, of which the first `leading` have a colour of their own. */
export function DailyPlot({ days, names, leading }: { days: Day[]; names: string[]; leading: number }) {
  const dearest = days.reduce((most, day) => (day.microUsd > most.microUsd ? day : most));
  const tipOf = ({ microUsd, parts }: Day) =>
    [usd(microUsd), ...parts.flatMap((part, at) => (part > 0 ? `${names[at]} ${usd(part)}` : []))].join('\n');
  const summary = `Spend on each day. The most was ${usd(dearest.microUsd)}, on ${dayLabelOf(dearest.day)}.`;
  return (
    <>
      <Frame summary={summary} days={days} highest={dearest.microUsd} tipOf={tipOf}>
        {({ x, y }) =>
          days.map(({ day, parts }, at) =>
            parts.map((part, place) => {
              const top = parts.slice(0, place + 1).reduce((sum, each) => sum + each);
              return (
                part > 0 && (
                  <rect
                    key={`${day} ${place}`}
                    className={`plot-part ${fillOf(place, leading)}`}
                    x={`${x(at + (1 - BAR_WIDTH) / 2)}%`}
                    y={`${y(top)}%`}
                    width={`${x(BAR_WIDTH)}%`}
                    height={`${100 - y(part)}%`}
                  />
                )
              );
            }),
          )
        }
      </Frame>
      <Legend of={names.map((name, place) => ({ name, mark: fillOf(place, leading) }))} />
    </>
  );
}

/** The line stops at `today`. */
export function TotalPlot({
  days,
  budget,
  today,
}: {
  days: Day[];
  budget: number | undefined;
  today: string;
}) {
  // The reader's clock may be behind the gateway's.
  const passed = days.slice(0, days.findLastIndex(({ day, microUsd }) => day <= today || microUsd > 0) + 1);
  const total = passed.at(-1)?.totalMicroUsd ?? 0;
  const against = budget === undefined ? 'with no budget' : `against a budget of ${usd(budget)}`;
  const tipOf = (day: Day) => (passed.includes(day) ? `${usd(day.totalMicroUsd)} so far` : 'still to come');
  const limit = budget === undefined ? [] : [{ name: `Budget, ${usd(budget)}`, mark: 'dashed' }];
  return (
    <>
      <Frame
        summary={`The running total reaches ${usd(total)}, ${against}.`}
        days={days}
        highest={Math.max(total, budget ?? 0)}
        tipOf={tipOf}
      >
        {({ x, y }) => {
          const line = `M0 100${passed.map((day, at) => `L${x(at + 1)} ${y(day.totalMicroUsd)}`).join('')}`;
          return (
            <>
              <svg viewBox="0 0 100 100" preserveAspectRatio="none">
                <path className="plot-area" d={`${line}V100z`} />
                <path className="plot-line" d={line} />
              </svg>
              <circle className="fill-plain" cx={`${x(passed.length)}%`} cy={`${y(total)}%`} r={3.5} />
              {budget !== undefined && (
                <line className="plot-budget" x2="100%" y1={`${y(budget)}%`} y2={`${y(budget)}%`} />
              )}
            </>
          );
        }}
      </Frame>
      <Legend of={[{ name: 'Spent', mark: 'fill-plain' }, ...limit]} />
    </>
  );
}
