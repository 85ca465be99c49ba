import assert from 'node:assert/strict';
import type { CaseRecord, CaseState, Id } from '#libs/contracts';
import type { Database } from './database.js';
import type { Sql } from './tables.js';

export interface StoredCase {
  record: CaseRecord;
  /** JSON text. */
  context: string;
}

/** A run that has not ended, with its case. */
export interface OpenRun {
  id: Id<'key'>;
  partition: number;
  record: CaseRecord;
  sealed: string | null;
}

export interface CaseFilter {
  state?: CaseState;
  definition?: string;
  /** Only cases that opened before this one. */
  before?: CaseRecord;
  limit: number;
}

export function recordOf(row: { record: string }): CaseRecord {
  const record = JSON.parse(row.record) as CaseRecord;
  assert.equal(record.format, 1, 'this case was written by a later release');
  return record;
}

export function casesOf(db: Sql, workspace: string) {
  return db.selectFrom('cases').where('workspace', '=', workspace);
}

/** A case's kin: the case at its top, and every case below that. */
export async function familyOf(db: Sql, { workspace, id, ancestors }: CaseRecord): Promise<CaseRecord[]> {
  const rows = await casesOf(db, workspace)
    .where('top_id', '=', ancestors[0] ?? id)
    .select('record')
    .execute();
  return rows.map(recordOf).sort((a, b) => a.openedAt - b.openedAt);
}

function openRuns(db: Sql) {
  return db
    .selectFrom('case_runs as run')
    .innerJoin('cases', (join) =>
      join.onRef('cases.workspace', '=', 'run.workspace').onRef('cases.id', '=', 'run.case_id'),
    )
    .innerJoin('workspaces', 'workspaces.name', 'run.workspace')
    .select(['run.id', 'run.sealed', 'cases.record', 'workspaces.partition']);
}

/** Reads cases. `CaseWriter` changes them. */
export class CaseTable {
  constructor(private readonly database: Database) {}

  async find(workspace: string, id: string): Promise<StoredCase | undefined> {
    const row = await this.database.run((db) =>
      casesOf(db, workspace).where('id', '=', id).select(['record', 'context']).executeTakeFirst(),
    );
    return row && { record: recordOf(row), context: row.context };
  }

  async openedBy(workspace: string, requestKey: string): Promise<CaseRecord | undefined> {
    const row = await this.database.run((db) =>
      casesOf(db, workspace).where('request_key', '=', requestKey).select('record').executeTakeFirst(),
    );
    return row && recordOf(row);
  }

  /** Newest first. */
  async list(workspace: string, { state, definition, before, limit }: CaseFilter): Promise<CaseRecord[]> {
    const rows = await this.database.run((db) => {
      let query = casesOf(db, workspace).select('record');
      if (state) query = query.where('state', '=', state);
      if (definition) query = query.where('definition', '=', definition);
      if (before)
        query = query.where((eb) =>
          eb(eb.refTuple('opened_at', 'id'), '<', eb.tuple(before.openedAt, before.id)),
        );
      return query.orderBy('opened_at', 'desc').orderBy('id', 'desc').limit(limit).execute();
    });
    return rows.map(recordOf);
  }

  async countOpen(workspace: string): Promise<number> {
    const { count } = await this.database.run((db) =>
      casesOf(db, workspace)
        .where('state', '=', 'open')
        .select((eb) => eb.fn.countAll<number>().as('count'))
        .executeTakeFirstOrThrow(),
    );
    return count;
  }

  family(record: CaseRecord): Promise<CaseRecord[]> {
    return this.database.run((db) => familyOf(db, record));
  }

  async children(parent: CaseRecord): Promise<CaseRecord[]> {
    return (await this.family(parent)).filter(({ ancestors }) => ancestors.at(-1) === parent.id);
  }

  /** Each `body` is a `CaseEvent` as JSON text. */
  events(
    { workspace, id }: CaseRecord,
    { after, limit }: { after: number; limit: number },
  ): Promise<{ sequence: number; body: string }[]> {
    return this.database.run((db) =>
      db
        .selectFrom('case_events')
        .select(['sequence', 'body'])
        .where('workspace', '=', workspace)
        .where('case_id', '=', id)
        .where('sequence', '>', after)
        .orderBy('sequence')
        .limit(limit)
        .execute(),
    );
  }

  itemTexts({ workspace, id }: CaseRecord): Promise<{ id: number; data: string; result: string | null }[]> {
    return this.database.run((db) =>
      db
        .selectFrom('case_work_items')
        .select(['id', 'data', 'result'])
        .where('workspace', '=', workspace)
        .where('case_id', '=', id)
        .execute(),
    );
  }

  async runByHash(hash: string): Promise<OpenRun | undefined> {
    const row = await this.database.run((db) => openRuns(db).where('run.hash', '=', hash).executeTakeFirst());
    return row && { ...row, record: recordOf(row) };
  }

  /** Those of `ids` that have not ended, or else a page of all such, in the order of their ids. */
  async runs(
    workspace: string,
    which: { ids: Id<'key'>[] } | { after?: Id<'key'>; limit: number },
  ): Promise<OpenRun[]> {
    const rows = await this.database.run((db) => {
      const query = openRuns(db).where('run.workspace', '=', workspace).orderBy('run.id');
      if ('ids' in which) return query.where('run.id', 'in', which.ids).execute();
      return query
        .where('run.id', '>', which.after ?? 'key_')
        .limit(which.limit)
        .execute();
    });
    return rows.map((row) => ({ ...row, record: recordOf(row) }));
  }

  /** The cases with a run that is past its time. */
  due(now: number, limit: number): Promise<{ workspace: string; partition: number; id: string }[]> {
    return this.database.run((db) =>
      db
        .selectFrom('case_runs')
        .innerJoin('workspaces', 'workspaces.name', 'case_runs.workspace')
        .select(['workspace', 'partition', 'case_id as id'])
        .where('expires_at', '<=', now)
        .orderBy('expires_at')
        .limit(limit)
        .execute(),
    );
  }
}
