import type { SettlementMessage, SpendTotal, UsageTotal } from '#libs/contracts';
import type { Database } from './database.js';
import type { Sql } from './tables.js';
import { addUsage } from './usage.js';

// A settlement comes again only until it is acknowledged, which is seconds after its commit.
const IDS_KEPT_MS = 48 * 60 * 60_000;

export class SpendTable {
  constructor(private readonly database: Database) {}

  /** Adds to the totals those settlements that it has not seen before, and gives them. */
  fold(
    settlements: SettlementMessage[],
    totalsOf: (fresh: SettlementMessage[]) => { spend: SpendTotal[]; usage: UsageTotal[] },
  ): Promise<SettlementMessage[]> {
    const now = Date.now();
    // In one order, so that two replicas take their row locks without deadlock.
    const sorted = settlements.toSorted((a, b) => (a.id < b.id ? -1 : 1));
    return this.database.transaction(async (db) => {
      const added = await db
        .insertInto('settlements')
        .values(sorted.map(({ workspace, id }) => ({ workspace, id, folded_at: now })))
        .onConflict((conflict) => conflict.doNothing())
        .returning('id')
        .execute();
      const ids = new Set(added.map(({ id }) => id));
      const fresh = sorted.filter(({ id }) => ids.delete(id));
      const { spend, usage } = totalsOf(fresh);
      await addSpend(db, spend);
      await addUsage(db, usage);
      return fresh;
    });
  }

  /** Every account's total for the last month in which the workspace spent anything. */
  latest(workspace: string): Promise<SpendTotal[]> {
    return this.database.run((db) => {
      const totals = db.selectFrom('spend_monthly').where('workspace', '=', workspace);
      return totals
        .where(
          'month',
          '=',
          totals.select((row) => row.fn.max('month').as('month')),
        )
        .select(['workspace', 'month', 'account', 'micro_usd as microUsd'])
        .execute();
    });
  }

  async forgetOldIds(now: number): Promise<void> {
    await this.database.run((db) =>
      db
        .deleteFrom('settlements')
        .where('folded_at', '<', now - IDS_KEPT_MS)
        .execute(),
    );
  }
}

async function addSpend(db: Sql, totals: SpendTotal[]): Promise<void> {
  if (totals.length === 0) return;
  await db
    .insertInto('spend_monthly')
    .values(totals.map(({ microUsd, ...total }) => ({ ...total, micro_usd: microUsd })))
    .onConflict((conflict) =>
      conflict.columns(['workspace', 'month', 'account']).doUpdateSet((row) => ({
        micro_usd: row('spend_monthly.micro_usd', '+', row.ref('excluded.micro_usd')),
      })),
    )
    .execute();
}
