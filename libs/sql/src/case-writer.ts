import type { CaseChange, CaseRecord, Run } from '#libs/contracts';
import { familyOf, recordOf, type StoredCase } from './cases.js';
import type { Database } from './database.js';
import { noteChange } from './outbox.js';
import type { Sql } from './tables.js';

/** All that one step did to one case. */
export interface CaseWrite {
  record: CaseRecord;
  /** Absent where it has not changed. */
  context?: string;
  events: { sequence: number; body: string }[];
  changes: { by: string; change: CaseChange }[];
  /** `sealed` is the COMMAND of a run that has just begun. */
  runs: { run: Run; sealed?: string }[];
  itemTexts: { id: number; data?: string; result?: string }[];
}

/** Changes the cases of one workspace, inside one transaction. */
export class CaseWriter {
  private constructor(
    private readonly db: Sql,
    private readonly workspace: string,
  ) {}

  static run<T>(database: Database, workspace: string, work: (writer: CaseWriter) => Promise<T>): Promise<T> {
    return database.transaction((db) => work(new CaseWriter(db, workspace)));
  }

  /** Keeps every other writer from the case until the commit. Lock the case at the top before a second one. */
  async lock(id: string): Promise<StoredCase> {
    const row = await this.db
      .updateTable('cases')
      .set((eb) => ({ definition: eb.ref('definition') }))
      .where('workspace', '=', this.workspace)
      .where('id', '=', id)
      .returning(['record', 'context'])
      .executeTakeFirstOrThrow();
    return { record: recordOf(row), context: row.context };
  }

  family(record: CaseRecord): Promise<CaseRecord[]> {
    return familyOf(this.db, record);
  }

  /** Gives false, and writes nothing, if `requestKey` has opened a case already. */
  async create(write: CaseWrite & { context: string }, requestKey?: string): Promise<boolean> {
    const { record, context } = write;
    const { workspace, id, definition, state } = record;
    const created = await this.db
      .insertInto('cases')
      .values({
        workspace,
        id,
        top_id: record.ancestors[0] ?? id,
        definition,
        state,
        opened_at: record.openedAt,
        request_key: requestKey,
        record: JSON.stringify(record),
        context,
      })
      .onConflict((conflict) => conflict.column('request_key').doNothing())
      .returning('id')
      .executeTakeFirst();
    if (created) await this.writeParts(write);
    return created !== undefined;
  }

  async update(write: CaseWrite): Promise<void> {
    const { record, context } = write;
    await this.db
      .updateTable('cases')
      .set({ state: record.state, record: JSON.stringify(record), context })
      .where('workspace', '=', this.workspace)
      .where('id', '=', record.id)
      .execute();
    await this.writeParts(write);
  }

  private async writeParts({ record, events, changes, runs, itemTexts }: CaseWrite): Promise<void> {
    const { db, workspace } = this;
    const ofCase = { workspace, case_id: record.id };
    if (events.length > 0)
      await db
        .insertInto('case_events')
        .values(events.map((event) => ({ ...ofCase, ...event })))
        .execute();
    for (const { run, sealed } of runs) await this.writeRun(ofCase, run, sealed);
    for (const { id, data = 'null', result } of itemTexts) {
      await db
        .insertInto('case_work_items')
        .values({ ...ofCase, id, data })
        .onConflict((conflict) =>
          conflict.columns(['workspace', 'case_id', 'id']).doUpdateSet({ result: result ?? null }),
        )
        .execute();
    }
    for (const { by, change } of changes) await noteChange(db, workspace, by, change);
  }

  private async writeRun(
    ofCase: { workspace: string; case_id: string },
    { id, holder, expiresAt, delivered, ended }: Run,
    sealed?: string,
  ): Promise<void> {
    const { db, workspace } = this;
    const statement = ended
      ? db.deleteFrom('case_runs').where('workspace', '=', workspace).where('id', '=', id)
      : db
          .insertInto('case_runs')
          .values({ ...ofCase, id, hash: holder?.hash, expires_at: expiresAt, sealed })
          .onConflict((conflict) =>
            conflict
              .columns(['workspace', 'id'])
              .doUpdateSet({ expires_at: expiresAt, ...(delivered && { sealed: null }) }),
          );
    await statement.execute();
  }
}
