import type { Env, Id } from '#libs/contracts';
import type { Database } from './database.js';
import { noteChange } from './outbox.js';
import type { Sql } from './tables.js';

export interface KeyRow {
  id: Id<'key'>;
  workspace: string;
  partition: number;
  agent: string;
  env: Env;
  hash: string;
  createdAt: number;
  revokedAt: number | null;
}

const keysIn = (db: Sql) =>
  db
    .selectFrom('virtual_keys as key')
    .innerJoin('workspaces', 'workspaces.name', 'key.workspace')
    .select([
      'id',
      'workspace',
      'partition',
      'agent',
      'key.env',
      'hash',
      'created_at as createdAt',
      'revoked_at as revokedAt',
    ]);

export class KeyTable {
  constructor(private readonly database: Database) {}

  all(workspace: string): Promise<KeyRow[]> {
    return this.database.run((db) => keysIn(db).where('workspace', '=', workspace).orderBy('id').execute());
  }

  find(workspace: string, id: Id<'key'>): Promise<KeyRow | undefined> {
    return this.database.run((db) =>
      keysIn(db).where('workspace', '=', workspace).where('id', '=', id).executeTakeFirst(),
    );
  }

  findByHash(hash: string): Promise<KeyRow | undefined> {
    return this.database.run((db) => keysIn(db).where('hash', '=', hash).executeTakeFirst());
  }

  async create(key: Pick<KeyRow, 'id' | 'workspace' | 'agent' | 'env' | 'hash'>, by: string): Promise<void> {
    await this.database.transaction(async (db) => {
      await db
        .insertInto('virtual_keys')
        .values({ ...key, created_at: Date.now() })
        .execute();
      await noteChange(db, key.workspace, by, { action: 'key_created', keyId: key.id, agent: key.agent });
    });
  }

  /** Revoking twice changes nothing. */
  async revoke(workspace: string, id: Id<'key'>, by: string): Promise<void> {
    await this.database.transaction(async (db) => {
      const revoked = await db
        .updateTable('virtual_keys')
        .set({ revoked_at: Date.now() })
        .where('workspace', '=', workspace)
        .where('id', '=', id)
        .where('revoked_at', 'is', null)
        .returning('agent')
        .executeTakeFirst();
      if (revoked)
        await noteChange(db, workspace, by, { action: 'key_revoked', keyId: id, agent: revoked.agent });
    });
  }
}
