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
import { formatAmount, scaledAmountOf } from './amount.js';
import { type CallBindings, digestOf, keyOf, Unmeasurable, valueOf } from './measure.js';

/** What one call adds to one limit's running total, in whichever period it is admitted. */
export interface Share {
  limit: Limit;
  /** Names the total. It leaves `max` out, so that changing a limit's size keeps what has been used. */
  total: string;
  amount: number;
  max: number;
}

const limitsOn = oncePer(({ limits = [] }: Snapshot) =>
  oncePer((tool: Tool) => limits.filter((limit) => matchesGlob(limit.tool, tool.id))),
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
  return [...new Map(shares.sort((a, b) => b.max - a.max).map((share) => [share.total, share])).values()];
}

export function chargeOf({ limit, total, amount, max }: Share, now: number): Charge {
  const { from, until } = periodOf(limit.window, now);
  return { counter: `${total}:${from}`, amount, max, from, until };
}

export function limitExceeded({ limit }: Share, { max, until }: Charge, used: number): ErrorBody {
  const { tool, sum, window, per } = limit;
  const left = formatAmount(Math.max(max - used, 0));
  const resetsAt = new Date(until).toISOString();
  const size = sum === undefined ? `${formatAmount(max)} calls` : `${formatAmount(max)} in all of ${sum}`;
  return errorBody(
    'limit_exceeded',
    `This call would pass the limit on ${tool}: ${size} each ${window}, per ${per}. ` +
      `${left} is left, and it resets at ${resetsAt}. No approval lifts a limit, so tell the user.`,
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
  const amount = scaledAmountOf(sum === undefined ? 1 : valueOf(sum, bindings));
  if (amount !== undefined) return amount;
  throw new Unmeasurable(
    `A limit adds up ${sum ?? ''}, so it must be given, as a number that is not negative`,
  );
}
