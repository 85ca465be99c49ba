import type { Env, Id, SignedIn } from '#libs/contracts';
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
  expiresAt: number | null;
  /** A `SignedIn` as JSON. */
  signedIn: string | null;
}

interface NewKey extends Pick<KeyRow, 'id' | 'workspace' | 'agent' | 'env' | 'hash'> {
  expiresAt?: number;
  signedIn?: SignedIn;
}

// People sign in every day. The ledger has every key for good.
const EXPIRED_LISTED_MS = 30 * 24 * 60 * 60_000;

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
      'expires_at as expiresAt',
      'signed_in as signedIn',
    ]);

export class KeyTable {
  constructor(private readonly database: Database) {}

  /** All but those that expired long ago. */
  all(workspace: string): Promise<KeyRow[]> {
    return this.database.run((db) =>
      keysIn(db)
        .where('workspace', '=', workspace)
        .where((row) => row('expires_at', 'is', null).or('expires_at', '>', Date.now() - EXPIRED_LISTED_MS))
        .orderBy('id')
        .execute(),
    );
  }

  /** How many of an agent's keys from a login still work. */
  async countSignedIn(workspace: string, agent: string): Promise<number> {
    const { count } = await this.database.run((db) =>
      db
        .selectFrom('virtual_keys')
        .select(({ fn }) => fn.count<number>('signed_in').as('count'))
        .where('workspace', '=', workspace)
        .where('agent', '=', agent)
        .where('expires_at', '>', Date.now())
        .where('revoked_at', 'is', null)
        .executeTakeFirstOrThrow(),
    );
    return count;
  }

  find(workspace: string, id: Id<'key'>): Promise<KeyRow | undefined> {
    return this.database.run((db) =>
      keysIn(db).where('workspace', '=', workspace).where('id', '=', id).executeTakeFirst(),
    );
  }

  findByHash(hash: string): Promise<KeyRow | undefined> {
    return this.database.run((db) => keysIn(db).where('hash', '=', hash).executeTakeFirst());
  }

  async create({ expiresAt, signedIn, ...key }: NewKey, by: string): Promise<void> {
    await this.database.transaction(async (db) => {
      await db
        .insertInto('virtual_keys')
        .values({
          ...key,
          created_at: Date.now(),
          expires_at: expiresAt,
          signed_in: signedIn && JSON.stringify(signedIn),
        })
        .execute();
      await noteChange(db, key.workspace, by, {
        action: 'key_created',
        keyId: key.id,
        agent: key.agent,
        expiresAt: expiresAt === undefined ? undefined : new Date(expiresAt).toISOString(),
      });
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
