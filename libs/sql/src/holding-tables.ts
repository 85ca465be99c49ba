import type { ColumnDefinitionBuilder, Kysely } from 'kysely';
import type { Id } from '#libs/contracts';

interface Expiring {
  workspace: string;
  expires_at: number;
}

/** Copies of what Redis decides by. Receipts writes them with the ledger, and control reads them to restore Redis. */
export interface HoldingTables {
  claims: Expiring & { receipt_id: Id<'rcpt'>; name: string; claimant: string; fingerprint: string };
  totals: Expiring & { counter: string; amount: number };
  /** Apart from `approvals`, which is kept for good: a fingerprint can confirm a guess at the arguments. */
  holds: Expiring & { approval_id: Id<'apr'>; fingerprint: string };
}

export const HOLDING_KEYS = { claims: 'receipt_id', totals: 'counter', holds: 'approval_id' } as const;

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function createHoldingTables({ schema }: Pick<Kysely<unknown>, 'schema'>): Promise<void> {
  const expiring = (name: string, key: string) =>
    schema
      .createTable(name)
      .addColumn('workspace', 'text', required)
      .addColumn(key, 'text', required)
      .addColumn('expires_at', 'bigint', required)
      .addPrimaryKeyConstraint(`${name}_pk`, ['workspace', key]);
  const statements = [
    expiring('claims', 'receipt_id')
      .addColumn('name', 'text', required)
      .addColumn('claimant', 'text', required)
      .addColumn('fingerprint', 'text', required),
    expiring('totals', 'counter').addColumn('amount', 'bigint', required),
    expiring('holds', 'approval_id').addColumn('fingerprint', 'text', required),
    ...['claims', 'totals', 'holds'].map((name) =>
      schema.createIndex(`${name}_by_expiry`).on(name).column('expires_at'),
    ),
  ];
  for (const statement of statements) await statement.execute();
}
