import fc from 'fast-check';
import { daysOf, monthAfter } from './calendar.js';
import { labelsOf, ticksTo } from './scale.js';

it('scales any amount in a few whole steps, each with a label of its own', () => {
  const fits = (highest) => {
    const ticks = ticksTo(highest);
    expect(ticks.length).toBeLessThanOrEqual(6);
    expect(ticks.every(Number.isInteger)).toBe(true);
    expect(ticks.filter((tick) => tick >= highest)).toHaveLength(1);
    expect(new Set(labelsOf(ticks)).size).toBe(ticks.length);
  };
  const ofAnySize = fc
    .integer({ min: 0, max: 15 })
    .chain((digits) => fc.integer({ min: 1, max: 10 ** digits }));
  fc.assert(fc.property(ofAnySize, fits), { seed: 10, numRuns: 300 });
});

it.each([
  [341, '$0 $0.0001 $0.0002 $0.0003 $0.0004'],
  [900_000, '$0 $0.20 $0.40 $0.60 $0.80 $1.00'],
  [2_100_000_000, '$0 $500 $1K $1.5K $2K $2.5K'],
])('labels the scale up to %i micro-USD', (highest, labels) => {
  expect(labelsOf(ticksTo(highest)).join(' ')).toBe(labels);
});

it('has every day of a month, with what the leading items leave over', () => {
  const days = daysOf({
    month: '2028-02',
    days: [
      { day: '2028-02-02', microUsd: 10, parts: [6, 1] },
      { day: '2028-02-29', microUsd: 5, parts: [0, 5] },
    ],
  });
  expect(days).toHaveLength(29);
  expect([days[0], days[1], days[2], days[28]]).toMatchObject([
    { microUsd: 0, totalMicroUsd: 0 },
    { parts: [6, 1, 3], totalMicroUsd: 10 },
    { microUsd: 0, totalMicroUsd: 10 },
    { parts: [0, 5, 0], totalMicroUsd: 15 },
  ]);
  expect([monthAfter('2027-01', -1), monthAfter('2027-12', 1)]).toEqual(['2026-12', '2028-01']);
});
