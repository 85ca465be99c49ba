import { sql } from 'kysely';
import { type Connection, revocableOf } from '#libs/contracts';
import type { Database } from './database.js';
import { noteChange } from './outbox.js';

export class DisconnectionTable {
  constructor(private readonly database: Database) {}

  all(workspace: string): Promise<{ revocable: string; turn: number }[]> {
    return this.database.run((db) =>
      db
        .selectFrom('disconnections')
        .select(['revocable', 'turn'])
        .where('workspace', '=', workspace)
        .execute(),
    );
  }

  /** Those of `connections` whose calls are stopped. */
  async among(workspace: string, connections: Connection[]): Promise<Connection[]> {
    const stopped = (await this.all(workspace)).filter(({ turn }) => turn % 2 === 1);
    return connections.filter((each) => stopped.some(({ revocable }) => revocable === revocableOf(each)));
  }

  /** False if the connection already stood so. */
  turn(
    workspace: string,
    connection: Connection,
    action: 'disconnected' | 'reconnected',
    by: string,
  ): Promise<boolean> {
    const revocable = revocableOf(connection);
    return this.database.transaction(async (db) => {
      await db
        .insertInto('disconnections')
        .values({ workspace, revocable, turn: 0 })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      const { numUpdatedRows } = await db
        .updateTable('disconnections')
        .set((row) => ({ turn: row('turn', '+', 1) }))
        .where((row) => row.and({ workspace, revocable }))
        .where(sql`turn % 2`, '=', action === 'disconnected' ? 0 : 1)
        .executeTakeFirstOrThrow();
      if (numUpdatedRows > 0)
        await noteChange(db, workspace, by, { action, connection: connection.name, revocable });
      return numUpdatedRows > 0;
    });
  }

  noteDeleted(workspace: string, connection: Connection, by: string): Promise<void> {
    const change = {
      action: 'account_deleted',
      connection: connection.name,
      revocable: revocableOf(connection),
    } as const;
    return this.database.transaction((db) => noteChange(db, workspace, by, change));
  }
}
