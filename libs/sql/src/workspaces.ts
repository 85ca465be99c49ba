import { createHash } from 'node:crypto';
import type { Env } from '#libs/contracts';
import { checkTiers, fixTiers, type Tiered } from './connection-tiers.js';
import type { Database } from './database.js';
import { noteChange } from './outbox.js';
import { revokeTokensOfLeavers } from './personal-tokens.js';

export interface WorkspaceRow {
  workspace: string;
  partition: number;
  env: Env;
  snapshotVersion: number;
}

const COLUMNS = ['name as workspace', 'partition', 'env', 'snapshot_version as snapshotVersion'] as const;

export class WorkspaceTable {
  constructor(private readonly database: Database) {}

  all(): Promise<WorkspaceRow[]> {
    return this.database.run((db) => db.selectFrom('workspaces').select(COLUMNS).orderBy('name').execute());
  }

  find(name: string): Promise<WorkspaceRow | undefined> {
    return this.database.run((db) =>
      db.selectFrom('workspaces').select(COLUMNS).where('name', '=', name).executeTakeFirst(),
    );
  }

  /** A compiled workspace, as JSON text. */
  async snapshotBody(workspace: string, version: number): Promise<string> {
    const row = await this.database.run((db) =>
      db
        .selectFrom('snapshots')
        .select('body')
        .where('workspace', '=', workspace)
        .where('version', '=', version)
        .executeTakeFirstOrThrow(),
    );
    return row.body;
  }

  /** Throws `TiersChanged` where `apply` would. */
  async checkTiers(workspace: string, connections: Tiered[]): Promise<void> {
    await this.database.run((db) => checkTiers(db, workspace, connections));
  }

  /** Makes `body` the next snapshot, unless it is the current one. `partition` counts only for a new workspace. */
  apply(
    { workspace, partition, env }: Omit<WorkspaceRow, 'snapshotVersion'>,
    body: string,
    by: string,
    people: string[] = [],
    connections: Tiered[] = [],
    revision?: string,
  ): Promise<{ version: number; changed: boolean }> {
    const digest = `sha256:${createHash('sha256').update(body).digest('hex')}`;
    return this.database.transaction(async (db) => {
      const head = await db
        .insertInto('workspaces')
        .values({ name: workspace, partition, env, snapshot_version: 0 })
        .onConflict((conflict) => conflict.column('name').doUpdateSet({ env }))
        .returning('snapshot_version as version')
        .executeTakeFirstOrThrow();
      const current = await db
        .selectFrom('snapshots')
        .select('digest')
        .where('workspace', '=', workspace)
        .where('version', '=', head.version)
        .executeTakeFirst();
      if (current?.digest === digest) return { version: head.version, changed: false };
      await fixTiers(db, workspace, connections);
      const version = head.version + 1;
      await db
        .insertInto('snapshots')
        .values({ workspace, version, digest, body, created_at: Date.now() })
        .execute();
      await db
        .updateTable('workspaces')
        .set({ snapshot_version: version })
        .where('name', '=', workspace)
        .execute();
      await noteChange(db, workspace, by, {
        action: 'workspace_applied',
        snapshotVersion: version,
        digest,
        revision,
      });
      await revokeTokensOfLeavers(db, workspace, people, by);
      return { version, changed: true };
    });
  }
}
