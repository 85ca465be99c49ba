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
