import { sql } from 'kysely';
import {
  BROAD,
  type Broad,
  type NameColumn,
  type ReceiptFilter,
  searchQuery,
  type Walk,
} from './ledger-search.js';
import type { Dialect, Sql } from './tables.js';

/** Past either, one walk of all receipts by time takes the place of a walk for each name. */
const NAMES_MAX = 5000;
const WALKS_MAX = 500;
/** So it does for more than a few, if the latest receipts show that it would soon fill a page. */
const FEW_NAMES = 32;
const [LATEST_ROWS, PAGE_ROWS] = [5000, 50];
const SAMPLE_ROWS = 1000;

/** The ids of matching receipts, newest first. */
export async function searchReceipts(
  db: Sql,
  dialect: Dialect,
  workspace: string,
  filter: ReceiptFilter,
): Promise<string[]> {
  let walks: Walk[] = [filter];
  if (filter.attention) walks = narrowed(walks, [{ outcome: 'unknown' }, { verification: 'contradicted' }]);
  if (filter.q !== undefined) walks = narrowed(walks, await meaningsOf(db, workspace, filter.q, filter));
  const found = [];
  for (const walk of walks) {
    const lead = dialect === 'sqlite' ? await rarestOf(db, workspace, walk) : undefined;
    found.push(...(await searchQuery(db, workspace, { ...walk, lead }).execute()));
  }
  found.sort((a, b) => b.received_at - a.received_at || b.position - a.position);
  return [...new Set(found.map(({ id }) => id))].slice(0, filter.limit);
}

/** Each walk with each of the choices that does not contradict it. */
function narrowed(walks: Walk[], choices: Partial<Walk>[]): Walk[] {
  const agree = (walk: Walk, choice: Partial<Walk>): boolean =>
    Object.entries(choice).every(([name, value]) => (walk[name as keyof Walk] ?? value) === value);
  return walks.flatMap((walk) =>
    choices.filter((choice) => agree(walk, choice)).map((choice) => ({ ...walk, ...choice })),
  );
}

async function meaningsOf(
  db: Sql,
  workspace: string,
  q: string,
  filter: ReceiptFilter,
): Promise<Partial<Walk>[]> {
  const text = q.toLowerCase();
  const meanings: Partial<Walk>[] = [
    { id: q },
    { case: q },
    filter.vendorId === undefined ? { vendorId: q } : { alias: q },
  ];
  for (const column of ['agent', 'tool'] as const) {
    const names = filter[column] === undefined ? await namesIn(db, workspace, column) : [filter[column]];
    const matching = names.filter((name) => name.toLowerCase().includes(text));
    const isByTime =
      names.length > NAMES_MAX ||
      matching.length > WALKS_MAX ||
      (matching.length > FEW_NAMES && (await areCommon(db, workspace, column, matching, filter)));
    if (isByTime) meanings.push({ part: { of: column, text } });
    else meanings.push(...matching.map((name) => ({ [column]: name })));
  }
  return meanings;
}

async function areCommon(
  db: Sql,
  workspace: string,
  column: NameColumn,
  names: string[],
  { to, before }: ReceiptFilter,
): Promise<boolean> {
  const latest = searchQuery(db, workspace, { to, before, limit: LATEST_ROWS }).clearSelect().select(column);
  const { rows } = await sql`select 1 from ${latest.as('latest')}
    where ${sql.ref(column)} in (${sql.join(names)}) limit ${PAGE_ROWS}`.execute(db);
  return rows.length === PAGE_ROWS;
}

/** One seek for each name, where `distinct` would read every receipt. */
async function namesIn(db: Sql, workspace: string, column: NameColumn): Promise<string[]> {
  const first = sql`select min(${sql.ref(column)}) from receipts where workspace = ${workspace}`;
  const { rows } = await sql<{ name: string }>`
    with recursive names(name) as (
      select (${first}) union all
      select (${first} and ${sql.ref(column)} > name) from names where name is not null)
    select name from names where name is not null limit ${NAMES_MAX + 1}`.execute(db);
  return rows.map(({ name }) => name);
}

/** SQLite takes all of a column's values to be as common. The rarest is the one whose latest rows go back furthest. */
async function rarestOf(db: Sql, workspace: string, walk: Walk): Promise<Broad | undefined> {
  const given = BROAD.filter((column) => walk[column] !== undefined);
  if (given.length < 2 || (walk.id ?? walk.case ?? walk.vendorId) !== undefined) return undefined;
  const reaches = [];
  for (const column of given) {
    const last = await searchQuery(db, workspace, { [column]: walk[column], limit: 1 })
      .clearSelect()
      .select('received_at')
      .offset(SAMPLE_ROWS)
      .executeTakeFirst();
    reaches.push({ column, at: last?.received_at ?? 0 });
  }
  return reaches.sort((a, b) => a.at - b.at)[0]?.column;
}
