import { sql } from 'kysely';
import type { Database } from './database.js';

type Label = 'day' | 'agent' | 'kind' | 'name';
export type UsageSum<By extends Label> = Record<By, string> &
  Record<'calls' | 'partials' | 'inputTokens' | 'outputTokens' | 'microUsd', number>;

// PostgreSQL's sum is a decimal, which would arrive as text.
const sumOf = (expression: string) => sql<number>`cast(sum(${sql.raw(expression)}) as bigint)`;

interface Within {
  workspace: string;
  month: string;
  agent?: string;
  /** Leaves out tools that cost nothing. */
  chargeable?: boolean;
}

export class UsageSums {
  constructor(private readonly database: Database) {}

  /** One month's usage, summed over all but `by`. `inputTokens` includes cache reads and writes. */
  async of<By extends Label>(
    { workspace, month, agent, chargeable = false }: Within,
    by: By[],
  ): Promise<UsageSum<By>[]> {
    const labels: Label[] = by;
    const rows = await this.database.run((db) =>
      db
        .selectFrom('usage_daily')
        .select(labels)
        .select([
          sumOf('calls').as('calls'),
          sumOf('partials').as('partials'),
          sumOf('input_tokens + cache_read_tokens + cache_write_tokens').as('inputTokens'),
          sumOf('output_tokens').as('outputTokens'),
          sumOf('micro_usd').as('microUsd'),
        ])
        .where((row) => row.and(agent === undefined ? { workspace } : { workspace, agent }))
        .where('day', '>=', `${month}-01`)
        .where('day', '<=', `${month}-31`)
        .$if(chargeable, (query) => query.where((row) => row('kind', '=', 'model').or('micro_usd', '>', 0)))
        .groupBy(labels)
        .orderBy(sql.join(labels.map((label) => sql.ref(label))))
        .execute(),
    );
    return rows;
  }
}
