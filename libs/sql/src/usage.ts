import { sql } from 'kysely';
import type { DroppedUsage, UsageTotal } from '#libs/contracts';
import type { Database } from './database.js';
import type { Sql, Tables } from './tables.js';

const KEY = ['workspace', 'day', 'agent', 'kind', 'name'] as const;
const COUNTS = [
  ['calls', 'calls'],
  ['failures', 'failures'],
  ['partials', 'partials'],
  ['durationMs', 'duration_ms'],
  ['inputTokens', 'input_tokens'],
  ['cacheReadTokens', 'cache_read_tokens'],
  ['cacheWriteTokens', 'cache_write_tokens'],
  ['outputTokens', 'output_tokens'],
  ['microUsd', 'micro_usd'],
] as const satisfies [keyof UsageTotal, keyof Tables['usage_daily']][];

export class UsageTable {
  constructor(private readonly database: Database) {}

  async add(totals: UsageTotal[], dropped: DroppedUsage[] = []): Promise<void> {
    await this.database.transaction(async (db) => {
      await addUsage(db, totals);
      for (const each of dropped) {
        await db
          .insertInto('usage_dropped')
          .values({ workspace: each.workspace, day: each.day, events: each.events })
          .onConflict((conflict) =>
            conflict.columns(['workspace', 'day']).doUpdateSet((row) => ({
              events: row('usage_dropped.events', '+', row.ref('excluded.events')),
            })),
          )
          .execute();
      }
    });
  }

  since(workspace: string, day: string): Promise<UsageTotal[]> {
    return this.database.run((db) =>
      db
        .selectFrom('usage_daily')
        .select(KEY)
        .select(COUNTS.map(([field, column]) => sql<number>`${sql.ref(column)}`.as(field)))
        .where('workspace', '=', workspace)
        .where('day', '>=', day)
        .orderBy('day')
        .orderBy('agent')
        .orderBy('name')
        .execute(),
    );
  }

  async droppedSince(workspace: string, day: string): Promise<number> {
    const days = await this.database.run((db) =>
      db
        .selectFrom('usage_dropped')
        .select('events')
        .where('workspace', '=', workspace)
        .where('day', '>=', day)
        .execute(),
    );
    return days.reduce((sum, { events }) => sum + events, 0);
  }
}

export async function addUsage(db: Sql, totals: UsageTotal[]): Promise<void> {
  if (totals.length === 0) return;
  const fields = [...KEY.map((name) => [name, name] as const), ...COUNTS];
  const rows = totals.map((total) =>
    Object.fromEntries(fields.map(([field, column]) => [column, total[field]])),
  );
  const sums = COUNTS.map(
    ([, column]) =>
      [column, sql`${sql.ref(`usage_daily.${column}`)} + ${sql.ref(`excluded.${column}`)}`] as const,
  );
  await db
    .insertInto('usage_daily')
    .values(rows as Tables['usage_daily'][])
    .onConflict((conflict) => conflict.columns(KEY).doUpdateSet(Object.fromEntries(sums)))
    .execute();
}
