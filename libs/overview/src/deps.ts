import type { GrantView, Tables } from '#libs/admin';
import type { Home, Introspections, Snapshot } from '#libs/contracts';
import type { RecentCalls, UsageSums } from '#libs/sql';
import type { RedisBudgets } from '#libs/store';

export interface OverviewDeps {
  tables: Tables;
  recentCalls: RecentCalls;
  usageSums: UsageSums;
  budgets: RedisBudgets;
  introspections: Introspections;
  logins: { list(workspace: string): Promise<GrantView[]> };
}

/** A workspace, with the version of it that decides calls now. */
export interface Running extends Home {
  snapshot: Snapshot;
}
