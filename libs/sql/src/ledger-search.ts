import { hash } from 'node:crypto';
import { sql } from 'kysely';
import type { Receipt } from '#libs/contracts';
import { searchable, type Sql } from './tables.js';

const ROWS_PER_INSERT = 1000;
/** The filters that may each match much of a ledger. */
export const BROAD = ['agent', 'tool', 'outcome', 'verification'] as const;

export interface ReceiptFilter {
  agent?: string;
  case?: string;
  tool?: string;
  outcome?: string;
  verification?: string;
  vendorId?: string;
  /** The whole id of a receipt, a case or the vendor, or part of an agent's or a tool's name. */
  q?: string;
  /** Only those that are `unknown` or `contradicted`. */
  attention?: boolean;
  /** Bounds on when the call was received, in milliseconds. `to` is left out. */
  from?: number;
  to?: number;
  /** Carries on after the receipt whose first entry has this position. */
  before?: number;
  limit: number;
}

export type Broad = (typeof BROAD)[number];
export type NameColumn = 'agent' | 'tool';

/** One pass down one index. A search that means "this or that" is several, since `or` would have to sort. */
export interface Walk extends Omit<ReceiptFilter, 'q' | 'attention'> {
  id?: string;
  /** A second id that the vendor must know the call by. */
  alias?: string;
  part?: { of: NameColumn; text: string };
  /** The only one of the broad filters whose index SQLite may use. */
  lead?: Broad;
}

/** Each filter has an index in the order of the results. */
export function searchQuery(db: Sql, workspace: string, walk: Walk) {
  const { vendorId, from, to, before, limit } = walk;
  const receipts = db.selectFrom('receipts').where('workspace', '=', workspace);
  const matching = matchingIn(db, workspace, walk);
  // A vendor's id is the narrowest filter, so its table leads. It has the columns used below.
  let query =
    vendorId === undefined
      ? matching
      : (knownAs(db, workspace, vendorId).where(
          sql<boolean>`exists ${matching.where('id', '=', sql.ref<string>('vendor_ids.id'))}`,
        ) as unknown as typeof matching);
  if (from !== undefined) query = query.where('received_at', '>=', from);
  // An index takes one upper bound. After the first page it must be `before`, or each page starts from the top.
  if (to !== undefined)
    query = query.where(before === undefined ? 'received_at' : sql`received_at + 0`, '<', to);
  if (before !== undefined) {
    const last = receipts.select('received_at').where('position', '=', before);
    query = query.where(sql<boolean>`(received_at, position) < (${last}, ${before})`);
  }
  return query.orderBy('received_at', 'desc').orderBy('position', 'desc').limit(limit);
}

function matchingIn(db: Sql, workspace: string, walk: Walk) {
  const { id, alias, part, lead } = walk;
  let query = db
    .selectFrom('receipts')
    .select(['id', 'received_at', 'position'])
    .where('workspace', '=', workspace);
  for (const column of BROAD) {
    const value = walk[column];
    // A plus sign keeps SQLite from a column's index.
    const subject = (lead ?? column) === column ? sql.ref(column) : sql`+${sql.ref(column)}`;
    if (value !== undefined) query = query.where(subject, '=', searchable(value));
  }
  if (walk.case !== undefined) query = query.where('case_id', '=', walk.case);
  if (id !== undefined) query = query.where('id', '=', id);
  if (alias !== undefined)
    query = query.where('id', 'in', knownAs(db, workspace, alias).clearSelect().select('id'));
  if (!part) return query;
  const pattern = `%${part.text.replace(/[%_!]/g, '!$&')}%`;
  return query.where(sql<boolean>`lower(${sql.ref(part.of)}) like ${pattern} escape '!'`);
}

function knownAs(db: Sql, workspace: string, vendorId: string) {
  return db
    .selectFrom('vendor_ids')
    .select(['id', 'received_at', 'position'])
    .where('workspace', '=', workspace)
    .where('digest', '=', vendorDigestOf(vendorId));
}

/** Makes each call findable by the vendor's ids for its request, its object and its events. */
export async function indexVendorIds(
  db: Sql,
  additions: { entry: { receiptId: string }; vendorObjectId?: string }[],
  receipts: Map<string, Receipt>,
): Promise<void> {
  const rows = additions.flatMap(({ entry, vendorObjectId }) => {
    const receipt = receipts.get(entry.receiptId);
    if (!receipt) return [];
    const { workspace, id, vendorRequestId, evidence, receivedAt, positions } = receipt;
    const place = { workspace, id, received_at: Date.parse(receivedAt), position: positions[0] ?? 0 };
    return [vendorObjectId, vendorRequestId, ...evidence.map(({ vendorId }) => vendorId)]
      .filter((each) => each !== undefined)
      .map((each) => ({ digest: vendorDigestOf(each), ...place }));
  });
  for (let from = 0; from < rows.length; from += ROWS_PER_INSERT) {
    await db
      .insertInto('vendor_ids')
      .values(rows.slice(from, from + ROWS_PER_INSERT))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

// An object's id comes from a result, which is never stored readably.
function vendorDigestOf(vendorId: string): string {
  return hash('sha256', vendorId, 'base64url').slice(0, 16);
}
