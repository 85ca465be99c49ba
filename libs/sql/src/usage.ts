import { sql } from 'kysely';
import type { DroppedUsage, UsageTotal, Work } from '#libs/contracts';
import type { Database } from './database.js';
import type { Sql, Tables } from './tables.js';

type Field = readonly [keyof UsageTotal, keyof Tables['case_usage']];

const ROWS_PER_INSERT = 1000;
const CASE_KEY: Field[] = [
  ['caseId', 'case_id'],
  ['binding', 'binding'],
];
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
] as const satisfies Field[];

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

  ofCase(workspace: string, caseId: string, since = ''): Promise<UsageTotal[]> {
    return this.database.run((db) =>
      db
        .selectFrom('case_usage')
        .select([...KEY, 'case_id as caseId', 'binding'])
        .select(COUNTS.map(([field, column]) => sql<number>`${sql.ref(column)}`.as(field)))
        .where('workspace', '=', workspace)
        .where('case_id', '=', caseId)
        .where('day', '>=', since)
        .orderBy('binding')
        .orderBy('day')
        .orderBy('name')
        .execute(),
    );
  }

  /** In micro-USD. It comes from settlements, so none of it is ever dropped. */
  async spentBy(workspace: string, { caseId, binding }: Pick<Work, 'caseId' | 'binding'>): Promise<number> {
    const totals = await this.ofCase(workspace, caseId);
    return totals.reduce((sum, total) => sum + (total.binding === binding ? total.microUsd : 0), 0);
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

/** A total with a case goes to that case's table, and any other to the workspace's. */
export async function addUsage(db: Sql, totals: UsageTotal[]): Promise<void> {
  await addTo(
    db,
    'usage_daily',
    [],
    totals.filter(({ caseId }) => caseId === undefined),
  );
  await addTo(
    db,
    'case_usage',
    CASE_KEY,
    totals.filter(({ caseId }) => caseId !== undefined),
  );
}

async function addTo(
  db: Sql,
  table: 'usage_daily' | 'case_usage',
  more: readonly Field[],
  totals: UsageTotal[],
): Promise<void> {
  const key = [...KEY.map((name): Field => [name, name]), ...more];
  const sums = COUNTS.map(
    ([, column]) =>
      [column, sql`${sql.ref(`${table}.${column}`)} + ${sql.ref(`excluded.${column}`)}`] as const,
  );
  for (let from = 0; from < totals.length; from += ROWS_PER_INSERT) {
    const rows = totals
      .slice(from, from + ROWS_PER_INSERT)
      .map((total) =>
        Object.fromEntries([...key, ...COUNTS].map(([field, column]) => [column, total[field]])),
      );
    await db
      .insertInto(table as 'case_usage')
      .values(rows as unknown as Tables['case_usage'][])
      .onConflict((conflict) =>
        conflict.columns(key.map(([, column]) => column)).doUpdateSet(Object.fromEntries(sums)),
      )
      .execute();
  }
}
