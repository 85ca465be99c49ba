import { sql } from 'kysely';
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

const LAST_SEQUENCE = {
  sqlite: sql<{ last: number }>`select seq as last from sqlite_sequence where name = 'outbox'`,
  postgres: sql<{ last: number }>`select last_value as last from outbox_sequence_seq`,
};

export class Outbox {
  constructor(private readonly database: Database) {}

  async oldest(limit: number, after = 0): Promise<OutboxItem[]> {
    const rows = await this.database.run((db) =>
      db
        .selectFrom('outbox')
        .innerJoin('workspaces', 'workspaces.name', 'outbox.workspace')
        .select(['sequence', 'partition', 'message'])
        .where('sequence', '>', after)
        .orderBy('sequence')
        .limit(limit)
        .execute(),
    );
    return rows.map((row) => ({
      ...row,
      message: OutcomeMessage.parse(JSON.parse(row.message)) as Posted,
    }));
  }

  /** No item has ever had a higher sequence. It goes back only if the whole database does. */
  async lastSequence(): Promise<number> {
    const { rows } = await this.database.run((db) => LAST_SEQUENCE[this.database.dialect].execute(db));
    return rows[0]?.last ?? 0;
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
