import { type Kysely, sql } from 'kysely';
import type { CompiledWorkspace, Tier } from '#libs/contracts';

export interface ConnectionTables {
  /** Every connection that a workspace has ever had. No row is changed or deleted. */
  connection_tiers: { workspace: string; connection: string; tier: Tier };
  /** `turn` counts disconnects and reconnects, so it is odd while calls are stopped. */
  disconnections: { workspace: string; revocable: string; turn: number };
}

export async function createConnectionTables<T>(db: Kysely<T>): Promise<void> {
  await sql`create table connection_tiers (workspace text not null, connection text not null, tier text not null,
    primary key (workspace, connection))`.execute(db);
  await sql`create table disconnections (workspace text not null, revocable text not null, turn integer not null,
    primary key (workspace, revocable))`.execute(db);

  const stored = sql<{
    workspace: string;
    version: number;
  }>`select workspace, version from snapshots order by version`;
  // One at a time, since a body may hold whole OpenAPI documents.
  for (const { workspace, version } of (await stored.execute(db)).rows) {
    const read = sql<{
      body: string;
    }>`select body from snapshots where workspace = ${workspace} and version = ${version}`;
    const [row] = (await read.execute(db)).rows;
    const { connections = [] } = JSON.parse(row?.body ?? '{}') as Partial<CompiledWorkspace>;
    for (const { name, tier } of connections)
      await sql`insert into connection_tiers values (${workspace}, ${name}, ${tier}) on conflict do nothing`.execute(
        db,
      );
  }
}
