import { sql } from 'kysely';
import type { Receipt } from '#libs/contracts';
import { foldReceipt } from '#libs/evidence';
import type { Database } from './database.js';
import { entriesAbout } from './ledger-reader.js';
import { searchable, type Sql } from './tables.js';

const TOOLS_PER_QUERY = 1000;
/** So that a tool whose calls are all denied is not walked to its first. */
const ROWS_PER_TOOL_MAX = 200;

/** Every read is a short walk of the index by tool, so the cost does not grow with the ledger. */
export class RecentCalls {
  constructor(private readonly database: Database) {}

  /** The latest calls to any of `tools` that policy allowed, newest first. */
  to(workspace: string, tools: string[], limit: number): Promise<Receipt[]> {
    return this.database.run(async (db) => {
      const latest = (await lastCalled(db, workspace, tools)).slice(0, limit);
      if (latest.length === 0) return [];
      const ofEach = latest.map(
        (tool) => sql`select * from (
          select id, outcome, received_at, position from receipts
          where workspace = ${workspace} and tool = ${tool}
          order by received_at desc, position desc limit ${ROWS_PER_TOOL_MAX}) as latest`,
      );
      const { rows } = await sql<{ id: string }>`
        select id from (${sql.join(ofEach, sql` union all `)}) as calls
        where outcome not in ('denied', 'held')
        order by received_at desc, position desc limit ${limit}`.execute(db);
      const entries = await entriesAbout(
        db,
        workspace,
        rows.map(({ id }) => id),
      );
      return [...entries.values()].flatMap((each) => foldReceipt(each) ?? []);
    });
  }
}

/** Those of `tools` that have been called, the latest first. */
async function lastCalled(db: Sql, workspace: string, tools: string[]): Promise<string[]> {
  const called: { name: string; at: number }[] = [];
  for (let from = 0; from < tools.length; from += TOOLS_PER_QUERY) {
    const values = tools.slice(from, from + TOOLS_PER_QUERY).map((tool) => sql`(${searchable(tool)})`);
    const { rows } = await sql<{ name: string; at: number | null }>`
      with listed(name) as (values ${sql.join(values)})
      select name, (
        select received_at from receipts where workspace = ${workspace} and tool = listed.name
        order by received_at desc limit 1) as at
      from listed`.execute(db);
    for (const { name, at } of rows) if (at !== null) called.push({ name, at });
  }
  return called.sort((a, b) => b.at - a.at).map(({ name }) => name);
}
