import type { ColumnDefinitionBuilder, Kysely } from 'kysely';
import type { ApprovalState, Id } from '#libs/contracts';

export interface ApprovalTables {
  /** `request` and `decisions` are JSON. Expiry is read from `expires_at`, and never written as a state. */
  approvals: {
    workspace: string;
    id: Id<'apr'>;
    agent: string;
    state: Exclude<ApprovalState, 'expired'>;
    request: string;
    decisions: string;
    snapshot_version: number;
    requested_at: number;
    expires_at: number;
    spent_by: Id<'rcpt'> | null;
  };
  /** The groups that each request needs, for finding a person's own. */
  approvers: { workspace: string; approval_id: Id<'apr'>; name: string };
  personal_tokens: {
    workspace: string;
    id: Id<'tok'>;
    person: string;
    hash: string;
    created_at: number;
    revoked_at: number | null;
  };
}

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function createApprovalTables({ schema }: Pick<Kysely<unknown>, 'schema'>): Promise<void> {
  const scoped = (name: string) => schema.createTable(name).addColumn('workspace', 'text', required);
  const statements = [
    scoped('approvals')
      .addColumn('id', 'text', required)
      .addColumn('agent', 'text', required)
      .addColumn('state', 'text', required)
      .addColumn('request', 'text', required)
      .addColumn('decisions', 'text', required)
      .addColumn('snapshot_version', 'integer', required)
      .addColumn('requested_at', 'bigint', required)
      .addColumn('expires_at', 'bigint', required)
      .addColumn('spent_by', 'text')
      .addPrimaryKeyConstraint('approvals_pk', ['workspace', 'id']),
    schema.createIndex('approvals_by_state').on('approvals').columns(['workspace', 'state', 'expires_at']),
    scoped('approvers')
      .addColumn('approval_id', 'text', required)
      .addColumn('name', 'text', required)
      .addPrimaryKeyConstraint('approvers_pk', ['workspace', 'approval_id', 'name']),
    scoped('personal_tokens')
      .addColumn('id', 'text', required)
      .addColumn('person', 'text', required)
      .addColumn('hash', 'text', (column) => column.notNull().unique())
      .addColumn('created_at', 'bigint', required)
      .addColumn('revoked_at', 'bigint')
      .addPrimaryKeyConstraint('personal_tokens_pk', ['workspace', 'id']),
  ];
  for (const statement of statements) await statement.execute();
}
