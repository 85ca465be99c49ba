import { type Change, newId, OutcomeMessage, type OutcomeOf } from '#libs/contracts';
import type { Database } from './database.js';
import type { Sql } from './tables.js';

type Posted = OutcomeOf<'change' | 'approval'>;

export interface OutboxItem {
  sequence: number;
  partition: number;
  message: Posted;
}

/** Notes a change in the transaction that makes it, so that Redis and the ledger hear of it even after a crash. */
export async function noteChange(db: Sql, workspace: string, by: string, change: Change): Promise<void> {
  await post(db, { v: 1, kind: 'change', changeId: newId('chg'), workspace, by, at: Date.now(), change });
}

export async function post(db: Sql, message: Posted): Promise<void> {
  await db
    .insertInto('outbox')
    .values({ workspace: message.workspace, message: JSON.stringify(message) })
    .execute();
}

export class Outbox {
  constructor(private readonly database: Database) {}

  async oldest(limit: number): Promise<OutboxItem[]> {
    const rows = await this.database.run((db) =>
      db
        .selectFrom('outbox')
        .innerJoin('workspaces', 'workspaces.name', 'outbox.workspace')
        .select(['sequence', 'partition', 'message'])
        .orderBy('sequence')
        .limit(limit)
        .execute(),
    );
    return rows.map((row) => ({
      ...row,
      message: OutcomeMessage.parse(JSON.parse(row.message)) as Posted,
    }));
  }

  async remove(items: OutboxItem[]): Promise<void> {
    if (items.length === 0) return;
    await this.database.run((db) =>
      db
        .deleteFrom('outbox')
        .where(
          'sequence',
          'in',
          items.map(({ sequence }) => sequence),
        )
        .execute(),
    );
  }
}
