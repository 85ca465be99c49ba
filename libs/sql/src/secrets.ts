import type { Database } from './database.js';
import { noteChange } from './outbox.js';

interface SecretRow {
  name: string;
  version: number;
  /** Null once deleted. */
  sealed: string | null;
  last4: string;
  updatedAt: number;
}

export class SecretTable {
  constructor(private readonly database: Database) {}

  all(workspace: string): Promise<SecretRow[]> {
    return this.database.run((db) =>
      db
        .selectFrom('secrets')
        .select(['name', 'version', 'sealed', 'last4', 'updated_at as updatedAt'])
        .where('workspace', '=', workspace)
        .orderBy('name')
        .execute(),
    );
  }

  async set(
    workspace: string,
    name: string,
    secret: { sealed: string; last4: string },
    by: string,
  ): Promise<void> {
    const values = { ...secret, updated_at: Date.now() };
    await this.database.transaction(async (db) => {
      await db
        .insertInto('secrets')
        .values({ workspace, name, version: 1, ...values })
        .onConflict((conflict) =>
          conflict
            .columns(['workspace', 'name'])
            .doUpdateSet((row) => ({ ...values, version: row('secrets.version', '+', 1) })),
        )
        .execute();
      await noteChange(db, workspace, by, { action: 'secret_set', name });
    });
  }

  /** Stores secrets as they were resealed, but for any that was set or deleted meanwhile. Gives how many. */
  rewrap(
    workspace: string,
    resealed: { name: string; version: number; sealed: string }[],
    { keyId, grants }: { keyId: string; grants: number },
    by: string,
  ): Promise<number> {
    return this.database.transaction(async (db) => {
      let secrets = 0;
      for (const { name, version, sealed } of resealed) {
        const { numUpdatedRows } = await db
          .updateTable('secrets')
          .set({ sealed, version: version + 1 })
          .where((row) => row.and({ workspace, name, version }))
          .executeTakeFirstOrThrow();
        secrets += Number(numUpdatedRows);
      }
      if (secrets + grants > 0)
        await noteChange(db, workspace, by, { action: 'vault_rewrapped', keyId, secrets, grants });
      return secrets;
    });
  }

  /** Whether there was such a secret. */
  delete(workspace: string, name: string, by: string): Promise<boolean> {
    return this.database.transaction(async (db) => {
      const { numUpdatedRows } = await db
        .updateTable('secrets')
        .set((row) => ({ sealed: null, last4: '', updated_at: Date.now(), version: row('version', '+', 1) }))
        .where('workspace', '=', workspace)
        .where('name', '=', name)
        .where('sealed', 'is not', null)
        .executeTakeFirstOrThrow();
      if (numUpdatedRows > 0) await noteChange(db, workspace, by, { action: 'secret_deleted', name });
      return numUpdatedRows > 0;
    });
  }
}
