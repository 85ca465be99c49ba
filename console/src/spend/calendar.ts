import type { SpendReport } from '#libs/contracts';

const MONTH = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric', timeZone: 'UTC' });
const DAY = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

export interface Day {
  day: string;
  microUsd: number;
  /** One for each leading item, then one for all the others. */
  parts: number[];
  /** From the first of the month. */
  totalMicroUsd: number;
}

export const monthLabelOf = (month: string): string => MONTH.format(new Date(`${month}-01`));
export const dayLabelOf = (day: string): string => DAY.format(new Date(day));

export function monthAfter(month: string, months: number): string {
  const first = new Date(`${month}-01`);
  first.setUTCMonth(first.getUTCMonth() + months);
  return first.toISOString().slice(0, 7);
}

/** Every day of the month, those without a charge too. */
export function daysOf({ month, days }: Pick<SpendReport, 'month' | 'days'>): Day[] {
  const last = new Date(`${month}-01`);
  last.setUTCMonth(last.getUTCMonth() + 1, 0);
  let totalMicroUsd = 0;
  return Array.from({ length: last.getUTCDate() }, (_, at) => {
    const day = `${month}-${String(at + 1).padStart(2, '0')}`;
    const { microUsd = 0, parts = [] } = days.find((each) => each.day === day) ?? {};
    totalMicroUsd += microUsd;
    const others = parts.reduce((left, part) => left - part, microUsd);
    return { day, microUsd, parts: [...parts, others], totalMicroUsd };
  });
}
