const usdTo = (maximumFractionDigits: number) =>
  new Intl.NumberFormat('en', { style: 'currency', currency: 'USD', maximumFractionDigits });
const [CENTS, EXACT] = [usdTo(2), usdTo(6)];
/** Below this, cents would say too little: one model call may cost a hundredth of one. */
const CENTS_FROM_MICRO_USD = 100_000;

export function exactUsd(microUsd: number): string {
  // As text, since a double cannot hold every amount in dollars.
  return EXACT.format(`${microUsd}e-6` as `${number}`);
}

export function usd(microUsd: number): string {
  return microUsd < CENTS_FROM_MICRO_USD ? exactUsd(microUsd) : CENTS.format(microUsd / 1e6);
}

/** Rounded down, so that 100% is never said of a budget with something left. A budget of nothing is full. */
export function percentOf(microUsd: number, wholeMicroUsd: number): number {
  return wholeMicroUsd === 0 ? 100 : Number((BigInt(microUsd) * 100n) / BigInt(wholeMicroUsd));
}

export function shareOf(microUsd: number, wholeMicroUsd: number): string {
  const percent = percentOf(microUsd, wholeMicroUsd);
  return percent === 0 && microUsd > 0 ? '<1%' : `${percent.toLocaleString('en')}%`;
}
