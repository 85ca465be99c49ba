import type { Id } from '#libs/contracts';
import type { Database } from './database.js';
import { noteChange } from './outbox.js';
import type { Sql } from './tables.js';

export interface TokenRow {
  id: Id<'tok'>;
  person: string;
  createdAt: number;
  revokedAt: number | null;
}

const live = (db: Sql, workspace: string) =>
  db
    .updateTable('personal_tokens')
    .set({ revoked_at: Date.now() })
    .where('workspace', '=', workspace)
    .where('revoked_at', 'is', null)
    .returning(['id', 'person']);

async function revoke(db: Sql, workspace: string, by: string, query: ReturnType<typeof live>): Promise<void> {
  for (const { id, person } of await query.execute())
    await noteChange(db, workspace, by, { action: 'token_revoked', tokenId: id, person });
}

/** For good, so that whoever is next given a leaver's name does not bring their tokens back. */
export function revokeTokensOfLeavers(db: Sql, workspace: string, stay: string[], by: string): Promise<void> {
  const all = live(db, workspace);
  return revoke(db, workspace, by, stay.length === 0 ? all : all.where('person', 'not in', stay));
}

export class PersonalTokenTable {
  constructor(private readonly database: Database) {}

  all(workspace: string): Promise<TokenRow[]> {
    return this.database.run((db) =>
      db
        .selectFrom('personal_tokens')
        .select(['id', 'person', 'created_at as createdAt', 'revoked_at as revokedAt'])
        .where('workspace', '=', workspace)
        .orderBy('id')
        .execute(),
    );
  }

  holderOf(hash: string): Promise<{ workspace: string; person: string } | undefined> {
    return this.database.run((db) =>
      db
        .selectFrom('personal_tokens')
        .select(['workspace', 'person'])
        .where('hash', '=', hash)
        .where('revoked_at', 'is', null)
        .executeTakeFirst(),
    );
  }

  async create(
    token: { id: Id<'tok'>; workspace: string; person: string; hash: string },
    by: string,
  ): Promise<void> {
    const { id: tokenId, workspace, person } = token;
    await this.database.transaction(async (db) => {
      await db
        .insertInto('personal_tokens')
        .values({ ...token, created_at: Date.now() })
        .execute();
      await noteChange(db, workspace, by, { action: 'token_created', tokenId, person });
    });
  }

  /** Revoking twice changes nothing. */
  revoke(workspace: string, id: Id<'tok'>, by: string): Promise<void> {
    return this.database.transaction((db) =>
      revoke(db, workspace, by, live(db, workspace).where('id', '=', id)),
    );
  }
}
