import {
  accountsOf,
  NO_TOKENS,
  NO_USAGE,
  reachedSending,
  type SettlementMessage,
  type SpendTotal,
  type UsageCounts,
  type UsageEvent,
  type UsageTotal,
} from '#libs/contracts';

type Use = Pick<
  SettlementMessage,
  'workspace' | 'agent' | 'caseId' | 'binding' | 'kind' | 'name' | 'outcome' | 'at' | 'durationMs'
>;

/** Sums events by workspace, UTC day, agent and tool. A worker's are also summed by case and binding. */
export function rollUp(events: UsageEvent[]): UsageTotal[] {
  const totals = new Map<string, UsageTotal>();
  for (const event of events) for (const total of totalsFor(totals, event)) countCall(total, event);
  return inOrder(totals);
}

/** Sums settlements by account and month, and for reports. A model call's settlement is its usage event. */
export function totalsOf(settlements: SettlementMessage[]): { spend: SpendTotal[]; usage: UsageTotal[] } {
  const spend = new Map<string, SpendTotal>();
  const usage = new Map<string, UsageTotal>();
  for (const settlement of settlements) {
    const { workspace, month, microUsd, tokens = NO_TOKENS } = settlement;
    for (const account of accountsOf(settlement)) {
      const key = [workspace, month, account].join(' ');
      spend.set(key, { workspace, month, account, microUsd: (spend.get(key)?.microUsd ?? 0) + microUsd });
    }
    for (const total of totalsFor(usage, settlement)) {
      // The meter counts a tool's calls, priced or not.
      if (settlement.kind === 'model') countCall(total, settlement);
      total.partials += Number(settlement.partial ?? false);
      total.inputTokens += tokens.input;
      total.cacheReadTokens += tokens.cacheRead;
      total.cacheWriteTokens += tokens.cacheWrite + tokens.cacheWriteLong;
      total.outputTokens += tokens.output;
      total.microUsd += microUsd;
    }
  }
  return { spend: inOrder(spend), usage: inOrder(usage) };
}

export function dayOf(at: number): string {
  return new Date(at).toISOString().slice(0, 10);
}

function totalsFor(totals: Map<string, UsageTotal>, use: Use): UsageTotal[] {
  const { workspace, agent, caseId, binding, kind, name, at } = use;
  const labels = { workspace, day: dayOf(at), agent, kind, name };
  return [labels, ...(caseId === undefined ? [] : [{ caseId, binding, ...labels }])].map((each) => {
    const key = Object.values(each).join(' ');
    const total = totals.get(key) ?? { ...each, ...NO_USAGE };
    totals.set(key, total);
    return total;
  });
}

function countCall(total: UsageCounts, { outcome, durationMs }: Use): void {
  total.calls++;
  total.failures += Number(reachedSending(outcome) && outcome !== 'succeeded');
  total.durationMs += durationMs;
}

// In one order, so that two replicas take their row locks without deadlock.
function inOrder<T>(totals: Map<string, T>): T[] {
  return [...totals].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, total]) => total);
}
