import { type CompiledWorkspace, type Problem, Refusal } from '#libs/contracts';
import { TiersChanged } from '#libs/sql';
import { findingsAt, type Sources } from '#libs/workspace';
import type { Tables } from './tables.js';

/** Throws `error` again, as a report on the folder if it is about a changed tier. */
export function refuseChangedTiers(error: unknown, sources: Sources, warnings: Problem[]): never {
  if (!(error instanceof TiersChanged)) throw error;
  const found = error.changes.map(({ name, tier, had }) => ({
    path: ['connections', name, 'target'],
    cause: `its tier is fixed as ${had} and cannot become ${tier}, even once removed; add this connection under a new name`,
  }));
  throw new Refusal(
    'invalid_workspace',
    "The workspace would change a connection's tier, and was not applied.",
    {
      problems: findingsAt(sources, found),
      warnings,
    },
  );
}

export async function disconnectionWarnings(
  { disconnections }: Tables,
  { workspace, connections }: CompiledWorkspace,
  sources: Sources,
): Promise<Problem[]> {
  const found = (await disconnections.among(workspace, connections)).map(({ name, broker }) => ({
    path: ['connections', name],
    cause: `is disconnected, so no call is sent; ${broker ? 'refer to a new account, or ' : ''}run "counterfoil connectors reconnect ${name}"`,
  }));
  return findingsAt(sources, found);
}
