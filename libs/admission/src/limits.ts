import { matchesGlob } from '#libs/cel';
import {
  type Charge,
  type ErrorBody,
  errorBody,
  type Limit,
  oncePer,
  type Snapshot,
  type Tool,
} from '#libs/contracts';
import { formatAmount, ONE, scaledAmountOf } from './amount.js';
import { type CallBindings, digestOf, keyOf, measured } from './measure.js';

/** What one call adds to one limit's running total, in whichever period it is admitted. */
export interface Share {
  limit: Limit;
  /** Names the total. It leaves `max` out, so that changing a limit's size keeps what has been used. */
  total: string;
  amount: number;
  max: number;
}

const LONGEST_FIRST = ['month', 'day', 'hour'];

// A call that passes several limits is told of the first, so that must be the one that resets last.
const limitsOn = oncePer(({ limits = [] }: Snapshot) =>
  oncePer((tool: Tool) =>
    limits
      .filter((limit) => matchesGlob(limit.tool, tool.id))
      .sort((a, b) => LONGEST_FIRST.indexOf(a.window) - LONGEST_FIRST.indexOf(b.window) || a.max - b.max),
  ),
);

/** Throws `Unmeasurable` for a call that a limit cannot count. */
export function sharesOf(snapshot: Snapshot, tool: Tool, bindings: CallBindings): Share[] {
  const shares = limitsOn(snapshot)(tool).map((limit) => ({
    limit,
    total: digestOf([limit.tool, limit.sum ?? null, limit.window, limit.per, holderOf(limit, bindings)]),
    amount: amountOf(limit, bindings),
    max: scaledAmountOf(limit.max) ?? 0,
  }));
  // Limits that differ only in size share a total, which must be added to once. The smallest is kept.
  return shares.filter((share) => share === shares.find(({ total }) => total === share.total));
}

export function chargeOf({ limit, total, amount, max }: Share, now: number): Charge {
  const { from, until } = periodOf(limit.window, now);
  return { counter: `${total}:${from}`, amount, max, from, until };
}

export function limitExceeded({ limit }: Share, { amount, max, until }: Charge, used: number): ErrorBody {
  const { tool, sum, window, per } = limit;
  const left = formatAmount(Math.max(max - used, 0));
  const resetsAt = new Date(until).toISOString();
  const size = sum === undefined ? `${formatAmount(max)} calls` : `${formatAmount(max)} in all of ${sum}`;
  const hopeless = amount > max ? 'The call is more than the whole limit, so waiting will not help. ' : '';
  return errorBody(
    'limit_exceeded',
    `This call would pass the limit on ${tool}: ${size} each ${window}, per ${per}. ` +
      `${left} is left, and it resets at ${resetsAt}. ${hopeless}No approval lifts a limit, so tell the user.`,
    { max: limit.max, remaining: Number(left), resetsAt },
  );
}

/** Periods follow the calendar, in UTC. */
export function periodOf(window: Limit['window'], now: number): { from: number; until: number } {
  if (window === 'month') {
    const [year, month] = [new Date(now).getUTCFullYear(), new Date(now).getUTCMonth()];
    return { from: Date.UTC(year, month), until: Date.UTC(year, month + 1) };
  }
  const lengthMs = (window === 'day' ? 24 : 1) * 60 * 60_000;
  const from = now - (now % lengthMs);
  return { from, until: from + lengthMs };
}

function holderOf({ per }: Limit, bindings: CallBindings): string {
  if (per === 'workspace') return '';
  return per === 'agent' ? bindings.agent.name : keyOf(per, bindings, 'A limit is kept for each');
}

function amountOf({ sum }: Limit, bindings: CallBindings): number {
  if (sum === undefined) return ONE;
  const need = `A limit adds up ${sum}, so it must be given, as a number that is not negative`;
  return measured(sum, bindings, scaledAmountOf, need);
}
