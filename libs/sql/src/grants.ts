import { sql } from 'kysely';
import type { Grant, GrantOwner } from '#libs/contracts';
import type { Database } from './database.js';
import { noteChange } from './outbox.js';

export interface GrantRow extends Grant {
  owner: GrantOwner;
  updatedAt: number;
}

const KEY = ['workspace', 'connection', 'agent'] as const;

/** The OAuth grants that people have made by logging in. */
export class GrantTable {
  constructor(private readonly database: Database) {}

  /** Every grant of the workspace, or only that of `owner`. */
  async all(workspace: string, owner?: GrantOwner): Promise<GrantRow[]> {
    const rows = await this.database.run((db) =>
      db
        .selectFrom('grants')
        .select([
          'connection',
          'agent',
          'login',
          'turn',
          'state',
          'sealed',
          'fault',
          'updated_at as updatedAt',
        ])
        .where((row) => row.and(owner ? keyOf(workspace, owner) : { workspace }))
        .orderBy('connection')
        .orderBy('agent')
        .execute(),
    );
    return rows.map(({ connection, agent, ...grant }) => ({
      ...grant,
      owner: agent ? { connection, agent } : { connection },
    }));
  }

  async logIn(workspace: string, owner: GrantOwner, sealed: string, by: string): Promise<void> {
    const values = { turn: 0, state: 'live', sealed, fault: '', updated_at: Date.now() } as const;
    await this.database.transaction(async (db) => {
      await db
        .insertInto('grants')
        .values({ ...keyOf(workspace, owner), login: 1, ...values })
        .onConflict((conflict) =>
          conflict.columns(KEY).doUpdateSet((row) => ({ ...values, login: row('grants.login', '+', 1) })),
        )
        .execute();
      await noteChange(db, workspace, by, { action: 'grant_created', ...owner });
    });
  }

  /** Whether there was such a grant. */
  logOut(workspace: string, owner: GrantOwner, by: string): Promise<boolean> {
    const values = { turn: 0, state: 'none', sealed: '', fault: '', updated_at: Date.now() } as const;
    return this.database.transaction(async (db) => {
      const { numUpdatedRows } = await db
        .updateTable('grants')
        .set((row) => ({ ...values, login: row('login', '+', 1) }))
        .where((row) => row.and(keyOf(workspace, owner)))
        .where('state', '!=', 'none')
        .executeTakeFirstOrThrow();
      if (numUpdatedRows > 0) await noteChange(db, workspace, by, { action: 'grant_deleted', ...owner });
      return numUpdatedRows > 0;
    });
  }

  /** Stores a turn that dispatch has taken, unless a later one or a later login is stored. */
  async keep(
    workspace: string,
    owner: GrantOwner,
    { login, turn, state, sealed, fault }: Grant,
  ): Promise<void> {
    const values = { login, turn, state, sealed, fault, updated_at: Date.now() };
    const isLater = sql<boolean>`(grants.login, grants.turn) < (excluded.login, excluded.turn)`;
    await this.database.transaction(async (db) => {
      const { numInsertedOrUpdatedRows: stored } = await db
        .insertInto('grants')
        .values({ ...keyOf(workspace, owner), ...values })
        .onConflict((conflict) => conflict.columns(KEY).doUpdateSet(values).where(isLater))
        .executeTakeFirstOrThrow();
      if (stored && state === 'dead')
        await noteChange(db, workspace, 'dispatch', { action: 'grant_lost', ...owner, cause: fault });
    });
  }
}

function keyOf(workspace: string, { connection, agent = '' }: GrantOwner) {
  return { workspace, connection, agent };
}
