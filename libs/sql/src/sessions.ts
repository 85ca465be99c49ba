import type { Database } from './database.js';
import type { SessionTables } from './session-tables.js';

export type SessionRow = SessionTables['console_sessions'];
type Kind = SessionRow['kind'];

const SWEPT_MAX = 100;

export class SessionTable {
  constructor(private readonly database: Database) {}

  /** Gives the rows that it removed: expired ones, and the holder's oldest beyond `heldMax`. */
  add(row: SessionRow, heldMax: number, now: number): Promise<SessionRow[]> {
    return this.database.run(async (db) => {
      await db.insertInto('console_sessions').values(row).execute();
      const hashes = db.selectFrom('console_sessions').select('hash');
      const expired = hashes.where('expires_at', '<=', now).limit(SWEPT_MAX);
      const surplus = hashes
        .where('workspace', '=', row.workspace)
        .where('holder', '=', row.holder)
        .where('kind', '=', row.kind)
        .where('hash', '!=', row.hash)
        .orderBy('expires_at', 'desc')
        .limit(SWEPT_MAX)
        .offset(heldMax - 1);
      return db
        .deleteFrom('console_sessions')
        .where((where) => where.or([where('hash', 'in', expired), where('hash', 'in', surplus)]))
        .returningAll()
        .execute();
    });
  }

  find(kind: Kind, hash: string): Promise<SessionRow | undefined> {
    return this.database.run((db) =>
      db
        .selectFrom('console_sessions')
        .selectAll()
        .where('hash', '=', hash)
        .where('kind', '=', kind)
        .executeTakeFirst(),
    );
  }

  /** Of racing callers, one gets the row. */
  take(kind: Kind, hash: string): Promise<SessionRow | undefined> {
    return this.database.run((db) =>
      db
        .deleteFrom('console_sessions')
        .where('hash', '=', hash)
        .where('kind', '=', kind)
        .returningAll()
        .executeTakeFirst(),
    );
  }
}
