import type { ColumnDefinitionBuilder, Kysely } from 'kysely';
import type { CaseState, Id } from '#libs/contracts';

interface OfCase {
  workspace: string;
  case_id: string;
}

export interface CaseTables {
  /** `record` is a `CaseRecord`. The columns before it are copies, for finding it. */
  cases: {
    workspace: string;
    id: string;
    top_id: string;
    definition: string;
    state: CaseState;
    opened_at: number;
    /** The digest of the opener and its idempotency key. */
    request_key: string | null;
    record: string;
    context: string;
  };
  /** Only runs that have not ended. `sealed` is the COMMAND, until its worker has it. */
  case_runs: OfCase & { id: Id<'key'>; hash: string | null; expires_at: number; sealed: string | null };
  case_events: OfCase & { sequence: number; body: string };
  case_work_items: OfCase & { id: number; data: string; result: string | null };
}

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

export async function createCaseTables({ schema }: Pick<Kysely<unknown>, 'schema'>): Promise<void> {
  const scoped = (name: string) => schema.createTable(name).addColumn('workspace', 'text', required);
  const ofCase = (name: string) => scoped(name).addColumn('case_id', 'text', required);
  const index = (name: string, ...columns: string[]) =>
    schema
      .createIndex(name)
      .on('cases')
      .columns(['workspace', ...columns]);
  const statements = [
    scoped('cases')
      .addColumn('id', 'text', required)
      .addColumn('top_id', 'text', required)
      .addColumn('definition', 'text', required)
      .addColumn('state', 'text', required)
      .addColumn('opened_at', 'bigint', required)
      .addColumn('request_key', 'text', (column) => column.unique())
      .addColumn('record', 'text', required)
      .addColumn('context', 'text', required)
      .addPrimaryKeyConstraint('cases_pk', ['workspace', 'id']),
    index('cases_by_top', 'top_id'),
    index('cases_by_time', 'opened_at', 'id'),
    index('cases_by_state', 'state', 'opened_at', 'id'),
    ofCase('case_runs')
      .addColumn('id', 'text', required)
      .addColumn('hash', 'text', (column) => column.unique())
      .addColumn('expires_at', 'bigint', required)
      .addColumn('sealed', 'text')
      .addPrimaryKeyConstraint('case_runs_pk', ['workspace', 'id']),
    schema.createIndex('case_runs_by_expiry').on('case_runs').column('expires_at'),
    ofCase('case_events')
      .addColumn('sequence', 'integer', required)
      .addColumn('body', 'text', required)
      .addPrimaryKeyConstraint('case_events_pk', ['workspace', 'case_id', 'sequence']),
    ofCase('case_work_items')
      .addColumn('id', 'integer', required)
      .addColumn('data', 'text', required)
      .addColumn('result', 'text')
      .addPrimaryKeyConstraint('case_work_items_pk', ['workspace', 'case_id', 'id']),
  ];
  for (const statement of statements) await statement.execute();
}
