const STEPS_MAX = 5;

/** Round amounts from nothing to `highest` or just past it, in whole micro-USD. */
export function ticksTo(highest: number): number[] {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(highest / STEPS_MAX)));
  const step = power * ([1, 2, 5].find((times) => times * power * STEPS_MAX >= highest) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, at) => at * step);
}

/** Each with as many decimal places as the step between them has. */
export function labelsOf(ticks: number[]): string[] {
  const places = Math.max(0, 7 - String(ticks[1]).length);
  const format = new Intl.NumberFormat('en', {
    style: 'currency',
    currency: 'USD',
    minimumFractionDigits: places === 1 ? 2 : places,
    maximumFractionDigits: 6,
    notation: places === 0 ? 'compact' : 'standard',
  });
  return ticks.map((tick) => (tick === 0 ? '$0' : format.format(tick / 1e6)));
}
