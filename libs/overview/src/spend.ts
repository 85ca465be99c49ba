import type { z } from 'zod';
import type { SpendReport } from '#libs/contracts';
import { agentOf } from '#libs/route';
import type { OverviewDeps, Running } from './deps.js';
import type { SpendQuery } from './input.js';

const ROWS_MAX = 200;
const PARTS_MAX = 4;

export function monthOf(ms: number): string {
  return new Date(ms).toISOString().slice(0, 7);
}

/** One month by day, by agent, and by model or priced tool. SQL does the sums, so the answer stays small. */
export async function spendOf(
  { usageSums }: Pick<OverviewDeps, 'usageSums'>,
  { workspace, snapshot }: Running,
  { month = monthOf(Date.now()), agent }: z.infer<typeof SpendQuery>,
): Promise<SpendReport> {
  const within = { workspace, month, agent, chargeable: true };
  const budgetOf = (name: string): number | undefined => agentOf(snapshot, name)?.budgetMicroUsd;
  const agents = dearestFirst(await usageSums.of(within, ['agent']));
  const items = dearestFirst(await usageSums.of(within, ['kind', 'name']));
  const leading = items.slice(0, PARTS_MAX);
  const days = new Map<string, SpendReport['days'][number]>();
  for (const { day, kind, name, microUsd } of await usageSums.of(within, ['day', 'kind', 'name'])) {
    if (microUsd === 0) continue;
    const sums = days.get(day) ?? { day, microUsd: 0, parts: leading.map(() => 0) };
    const part = leading.findIndex((item) => item.kind === kind && item.name === name);
    if (part >= 0) sums.parts[part] = microUsd;
    sums.microUsd += microUsd;
    days.set(day, sums);
  }
  const totalOf = (field: 'calls' | 'partials' | 'microUsd'): number =>
    agents.reduce((sum, each) => sum + each[field], 0);
  return {
    month,
    agent,
    budgetMicroUsd: agent === undefined ? snapshot.budgetMicroUsd : budgetOf(agent),
    calls: totalOf('calls'),
    partials: totalOf('partials'),
    microUsd: totalOf('microUsd'),
    days: [...days.values()],
    agents: agents
      .slice(0, ROWS_MAX)
      .map(({ agent: name, calls, microUsd }) => ({ name, budgetMicroUsd: budgetOf(name), calls, microUsd })),
    items: items.slice(0, ROWS_MAX).map(({ partials, ...item }) => item),
    agentCount: agents.length,
    itemCount: items.length,
  };
}

function dearestFirst<T extends { microUsd: number }>(rows: T[]): T[] {
  return rows.sort((a, b) => b.microUsd - a.microUsd);
}
