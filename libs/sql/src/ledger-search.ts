import { hash } from 'node:crypto';
import { sql } from 'kysely';
import type { Receipt } from '#libs/contracts';
import { searchable, type Sql } from './tables.js';

const ROWS_PER_INSERT = 1000;

export interface ReceiptFilter {
  agent?: string;
  case?: string;
  tool?: string;
  outcome?: string;
  verification?: string;
  vendorId?: string;
  /** Bounds on when the call was received, in milliseconds. `to` is left out. */
  from?: number;
  to?: number;
  /** Carries on after the receipt whose first entry has this position. */
  before?: number;
  limit: number;
}

/** Selects the ids of matching receipts, newest first. Each filter has an index in that order. */
export function searchQuery(db: Sql, workspace: string, filter: ReceiptFilter) {
  const { vendorId, from, to, before, limit } = filter;
  const receipts = db.selectFrom('receipts').where('workspace', '=', workspace);
  let matching = receipts.select('id');
  for (const column of ['agent', 'tool', 'outcome', 'verification'] as const) {
    const value = filter[column];
    if (value !== undefined) matching = matching.where(column, '=', searchable(value));
  }
  if (filter.case !== undefined) matching = matching.where('case_id', '=', filter.case);
  // A vendor's id is the narrowest filter, so its table leads. It has the columns used below.
  let query =
    vendorId === undefined
      ? matching
      : (db
          .selectFrom('vendor_ids')
          .select('id')
          .where('workspace', '=', workspace)
          .where('digest', '=', vendorDigestOf(vendorId))
          .where(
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
      .map((each) => ({ ...place, digest: vendorDigestOf(each) }));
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
