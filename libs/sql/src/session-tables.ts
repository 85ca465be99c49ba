import { type Kysely, sql } from 'kysely';

export interface SessionTables {
  /** The console's sessions, and the one-time links that lead to them. `body` is JSON. */
  console_sessions: {
    hash: string;
    kind: 'link' | 'session';
    workspace: string;
    holder: string;
    body: string;
    expires_at: number;
  };
}

export async function createSessionTable<T>(db: Kysely<T>): Promise<void> {
  await sql`create table console_sessions (hash text not null primary key, kind text not null, workspace text not null,
    holder text not null, body text not null, expires_at bigint not null)`.execute(db);
  await sql`create index console_sessions_by_holder on console_sessions (workspace, holder, kind, expires_at)`.execute(
    db,
  );
  await sql`create index console_sessions_by_expiry on console_sessions (expires_at)`.execute(db);
}
