import type { Home } from '#libs/contracts';
import type { Filling, RedisBudgets } from '#libs/store';
import type { Tables } from './tables.js';

/** Puts back what a workspace's calls have used up or are waiting for, while its partition is closed. */
export async function restoreHoldings(
  { tables, budgets }: { tables: Tables; budgets: RedisBudgets },
  filling: Filling,
  home: Home,
): Promise<void> {
  const { holdings, approvals, spend } = tables;
  const { workspace } = home;
  for await (const claims of holdings.claims(workspace)) await filling.putClaims(home, claims);

  // Once another replica has opened the partition, an approval is as good as any.
  await filling.check();
  await approvals.expireUnrestorable(workspace);
  // Twice, for a decision that was carried to Redis before its request was back there.
  for (let round = 0; round < 2; round++)
    for await (const holds of holdings.holds(workspace)) await filling.putHolds(home, holds);

  // Last, so that SQL has had the longest time to hear of what was on its way.
  for await (const totals of holdings.totals(workspace)) await filling.putTotals(home, totals);
  await Promise.all((await spend.latest(workspace)).map((total) => budgets.restore(home, total)));
}
