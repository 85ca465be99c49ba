import type { UsageTotal } from '#libs/contracts';
import type { Database } from './database.js';

export class UsageTable {
  constructor(private readonly database: Database) {}

  async add(totals: UsageTotal[]): Promise<void> {
    if (totals.length === 0) return;
    await this.database.run((db) =>
      db
        .insertInto('usage_daily')
        .values(totals.map(({ durationMs, ...total }) => ({ ...total, duration_ms: durationMs })))
        .onConflict((conflict) =>
          conflict.columns(['workspace', 'day', 'agent', 'kind', 'name']).doUpdateSet((row) => ({
            calls: row('usage_daily.calls', '+', row.ref('excluded.calls')),
            failures: row('usage_daily.failures', '+', row.ref('excluded.failures')),
            duration_ms: row('usage_daily.duration_ms', '+', row.ref('excluded.duration_ms')),
          })),
        )
        .execute(),
    );
  }

  since(workspace: string, day: string): Promise<UsageTotal[]> {
    return this.database.run((db) =>
      db
        .selectFrom('usage_daily')
        .select([
          'workspace',
          'day',
          'agent',
          'kind',
          'name',
          'calls',
          'failures',
          'duration_ms as durationMs',
        ])
        .where('workspace', '=', workspace)
        .where('day', '>=', day)
        .orderBy('day')
        .orderBy('agent')
        .orderBy('name')
        .execute(),
    );
  }
}
