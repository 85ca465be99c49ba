import { reachedSending, type UsageEvent, type UsageTotal } from '#libs/contracts';

/** Sums events by workspace, UTC day, agent and tool. */
export function rollUp(events: UsageEvent[]): UsageTotal[] {
  const totals = new Map<string, UsageTotal>();
  for (const { workspace, agent, kind, name, outcome, at, durationMs } of events) {
    const day = new Date(at).toISOString().slice(0, 10);
    const key = [workspace, day, agent, kind, name].join(' ');
    const total = totals.get(key) ?? {
      workspace,
      day,
      agent,
      kind,
      name,
      calls: 0,
      failures: 0,
      durationMs: 0,
    };
    total.calls++;
    total.failures += Number(reachedSending(outcome) && outcome !== 'succeeded');
    total.durationMs += durationMs;
    totals.set(key, total);
  }
  // In one order, so that two replicas take their row locks without deadlock.
  return [...totals].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, total]) => total);
}
