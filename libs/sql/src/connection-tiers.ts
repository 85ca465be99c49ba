import type { Connection, Tier } from '#libs/contracts';
import type { Sql } from './tables.js';

export type Tiered = Pick<Connection, 'name' | 'tier'>;

/** A workspace would give these connections another tier than the one that each `had`. */
export class TiersChanged extends Error {
  constructor(readonly changes: (Tiered & { had: Tier })[]) {
    super("a connection's tier is fixed for its life");
  }
}

/** Throws if a connection's tier would change. Gives the connections that are new. */
export async function checkTiers(db: Sql, workspace: string, connections: Tiered[]): Promise<Tiered[]> {
  const rows = await db
    .selectFrom('connection_tiers')
    .selectAll()
    .where('workspace', '=', workspace)
    .execute();
  const fixed = new Map(rows.map(({ connection, tier }) => [connection, tier]));
  const changes = connections
    .map(({ name, tier }) => ({ name, tier, had: fixed.get(name) ?? tier }))
    .filter(({ tier, had }) => tier !== had);
  if (changes.length > 0) throw new TiersChanged(changes);
  return connections.filter(({ name }) => !fixed.has(name));
}

/** Records the tier of each new connection. Call it with the workspace's row locked, so that applies take turns. */
export async function fixTiers(db: Sql, workspace: string, connections: Tiered[]): Promise<void> {
  for (const { name: connection, tier } of await checkTiers(db, workspace, connections))
    await db.insertInto('connection_tiers').values({ workspace, connection, tier }).execute();
}
