import { sql } from 'kysely';
import {
  type ApprovalDecision,
  ApprovalRequest,
  type CallEntry,
  type Holdings,
  type KeptClaim,
  type KeptHold,
  type Positioned,
  type SpendTotal,
  type Total,
} from '#libs/contracts';
import type { Database } from './database.js';
import { HOLDING_KEYS } from './holding-tables.js';
import type { Sql, Tables } from './tables.js';

const PAGE_SIZE = 500;
const TOTAL_COLUMNS = ['counter', 'amount', 'expires_at as until'] as const;

/** Brings claims and totals up to date with new entries, in the ledger's transaction and under its lock. */
export async function keepHoldings(
  db: Sql,
  workspace: string,
  fresh: { entry: CallEntry; holdings?: Holdings }[],
  history: Map<string, Positioned<CallEntry>[]>,
): Promise<void> {
  const claims = new Map<string, Tables['claims']>();
  const released: KeptClaim['receiptId'][] = [];
  const totals = new Map<string, Tables['totals']>();
  for (const { entry, holdings } of fresh) {
    if (!holdings) continue;
    const opening = history
      .get(entry.receiptId)
      ?.find((each) => each.entry.kind === 'intent' || each.entry.kind === 'outcome')?.entry.kind;
    // An outcome has the last word, even where it overtook its intent.
    if (entry.kind === 'intent' && opening === 'outcome') continue;
    const wasCounted = entry.kind === 'outcome' && opening === 'intent';

    const { claim, keepsClaim, keepsTotals } = holdings;
    if (claim && keepsClaim) {
      const { receiptId: receipt_id, expiresAt: expires_at, ...rest } = claim;
      claims.set(receipt_id, { workspace, receipt_id, expires_at, ...rest });
    } else if (claim && wasCounted) released.push(claim.receiptId);

    const sign = Number(keepsTotals) - Number(wasCounted);
    for (const { counter, amount, until } of sign === 0 ? [] : holdings.totals) {
      const sum = (totals.get(counter)?.amount ?? 0) + sign * amount;
      totals.set(counter, { workspace, counter, amount: sum, expires_at: until });
    }
  }

  if (claims.size > 0) {
    await db
      .insertInto('claims')
      .values([...claims.values()])
      .onConflict((conflict) =>
        conflict
          .columns(['workspace', 'receipt_id'])
          .doUpdateSet((row) => ({ expires_at: row.ref('excluded.expires_at') })),
      )
      .execute();
  }
  if (released.length > 0)
    await db
      .deleteFrom('claims')
      .where('workspace', '=', workspace)
      .where('receipt_id', 'in', released)
      .execute();
  // A batch has a bounded number of calls, but a call may have any number of limits.
  for (const rows = [...totals.values()]; rows.length > 0;) {
    await db
      .insertInto('totals')
      .values(rows.splice(0, PAGE_SIZE))
      .onConflict((conflict) =>
        conflict
          .columns(['workspace', 'counter'])
          .doUpdateSet((row) => ({ amount: row('totals.amount', '+', row.ref('excluded.amount')) })),
      )
      .execute();
  }
}

/** Reads what is still in force, a page at a time. The ledger's length costs it nothing. */
export class HoldingTable {
  constructor(private readonly database: Database) {}

  /** Newest first. */
  claims(workspace: string): AsyncGenerator<KeptClaim[]> {
    return this.pages((db, last?: KeptClaim) =>
      db
        .selectFrom('claims')
        .select(['name', 'receipt_id as receiptId', 'claimant', 'fingerprint', 'expires_at as expiresAt'])
        .where('workspace', '=', workspace)
        .where('expires_at', '>', Date.now())
        .$call((query) => (last ? query.where('receipt_id', '<', last.receiptId) : query))
        .orderBy('receipt_id', 'desc')
        .limit(PAGE_SIZE)
        .execute(),
    );
  }

  totals(workspace: string): AsyncGenerator<Total[]> {
    return this.pages((db, last?: Total) =>
      db
        .selectFrom('totals')
        .select(TOTAL_COLUMNS)
        .where('workspace', '=', workspace)
        .where('counter', '>', last?.counter ?? '')
        .where('expires_at', '>', Date.now())
        .orderBy('counter')
        .limit(PAGE_SIZE)
        .execute(),
    );
  }

  holds(workspace: string): AsyncGenerator<KeptHold[]> {
    return this.pages(async (db, last?: KeptHold) => {
      const rows = await db
        .selectFrom('holds')
        .innerJoin('approvals', (join) =>
          join.onRef('approvals.workspace', '=', 'holds.workspace').onRef('id', '=', 'approval_id'),
        )
        .select(['request', 'fingerprint', 'state', 'decisions'])
        .where('holds.workspace', '=', workspace)
        .$call((query) => (last ? query.where('approval_id', '>', last.request.id) : query))
        .where('approvals.expires_at', '>', Date.now())
        .where('state', '!=', 'spent')
        .$narrowType<{ state: KeptHold['state'] }>()
        .orderBy('approval_id')
        .limit(PAGE_SIZE)
        .execute();
      return rows.map(({ request, decisions, ...row }) => ({
        ...row,
        request: ApprovalRequest.parse(JSON.parse(request)),
        reason:
          row.state === 'pending' ? undefined : (JSON.parse(decisions) as ApprovalDecision[]).at(-1)?.reason,
      }));
    });
  }

  async totalsAmong(workspace: string, counters: string[]): Promise<Total[]> {
    if (counters.length === 0) return [];
    return this.database.run((db) =>
      db
        .selectFrom('totals')
        .select(TOTAL_COLUMNS)
        .where('workspace', '=', workspace)
        .where('counter', 'in', counters)
        .execute(),
    );
  }

  spendAmong(workspace: string, month: string, accounts: string[]): Promise<SpendTotal[]> {
    return this.database.run((db) =>
      db
        .selectFrom('spend_monthly')
        .select(['workspace', 'month', 'account', 'micro_usd as microUsd'])
        .where('workspace', '=', workspace)
        .where('month', '=', month)
        .where('account', 'in', accounts)
        .execute(),
    );
  }

  async sweep(now: number): Promise<void> {
    for (const [name, column] of Object.entries(HOLDING_KEYS)) {
      const [table, key] = [sql.table(name), sql.ref(column)];
      const deletion = sql`delete from ${table} where (workspace, ${key}) in
        (select workspace, ${key} from ${table} where expires_at < ${now} limit ${PAGE_SIZE})`;
      for (let deleted = PAGE_SIZE; deleted === PAGE_SIZE;)
        deleted = Number((await this.database.run((db) => deletion.execute(db))).numAffectedRows);
    }
  }

  private async *pages<Row>(after: (db: Sql, last?: Row) => Promise<Row[]>): AsyncGenerator<Row[]> {
    let page: Row[] = [];
    do {
      const last = page.at(-1);
      page = await this.database.run((db) => after(db, last));
      if (page.length > 0) yield page;
    } while (page.length === PAGE_SIZE);
  }
}
