import { type ChangeEntry, type CompiledWorkspace, type Problem, Refusal } from '#libs/contracts';
import { secretNamesOf, secretPatternsOf } from '#libs/route';
import type { Sources } from '#libs/workspace';
import type { Admin, Applied } from './admin.js';
import { disconnectionWarnings, refuseChangedTiers } from './connection-history.js';
import { type Difference, differencesBetween } from './differences.js';
import { type Leftovers, leftoversOf } from './leftovers.js';
import type { Tables } from './tables.js';

interface Deps {
  admin: Admin;
  tables: Tables;
}

export interface Plan extends Pick<
  Applied,
  'workspace' | 'changed' | 'agents' | 'secrets' | 'missingSecrets' | 'secretPatterns'
> {
  /** Absent for a new workspace. */
  running?: { version: number; revision?: string };
  differences: Difference[];
  /** What a prune would then remove. */
  leftovers: Leftovers;
  warnings: Problem[];
}

/** What applying `sources` would do. It refuses what an apply would, and changes nothing. */
export async function planApply(
  deps: Deps,
  name: string,
  sources: Sources,
  isOperator: boolean,
): Promise<Plan> {
  const { admin, tables } = deps;
  const { compiled, warnings } = await admin.compile(name, sources, isOperator);
  await tables.workspaces
    .checkTiers(name, compiled.connections)
    .catch((error: unknown) => refuseChangedTiers(error, sources, warnings));
  const version = (await tables.workspaces.find(name))?.snapshotVersion;
  const body = version === undefined ? undefined : await tables.workspaces.snapshotBody(name, version);
  const held = await heldBy(tables, name);
  const secrets = secretNamesOf(compiled);
  return {
    workspace: name,
    running:
      version === undefined
        ? undefined
        : { version, revision: (await originOfVersion(tables, name, version))?.revision },
    changed: body !== JSON.stringify(compiled),
    differences: differencesBetween(
      body === undefined ? undefined : (JSON.parse(body) as CompiledWorkspace),
      compiled,
    ),
    leftovers: leftoversOf(compiled, held),
    agents: compiled.agents.map((agent) => agent.name),
    secrets,
    missingSecrets: secrets.filter((each) => !held.secrets.includes(each)),
    secretPatterns: secretPatternsOf(compiled),
    warnings: [...warnings, ...(await disconnectionWarnings(tables, compiled, sources))],
  };
}

/** Revokes the keys of agents that the running version lacks, and deletes the secrets that it does not name. */
export async function prune({ admin, tables }: Deps, name: string, by: string): Promise<Leftovers> {
  // Listed before the snapshot is read, so that what was made for a later version is judged by that version.
  const held = await heldBy(tables, (await admin.workspace(name)).workspace);
  const { snapshotVersion } = await admin.workspace(name);
  const running = JSON.parse(
    await tables.workspaces.snapshotBody(name, snapshotVersion),
  ) as CompiledWorkspace;
  const leftovers = leftoversOf(running, held);
  for (const { id } of leftovers.keys) await admin.revokeKey(name, id, by);
  for (const secret of leftovers.secrets) {
    await admin.deleteSecret(name, secret, by).catch((error: unknown) => {
      if (!(error instanceof Refusal && error.body.code === 'not_found')) throw error;
    });
  }
  return leftovers;
}

/** Who applied a version, when, and from which revision. Undefined until the ledger has it. */
export async function originOfVersion(
  { ledger }: Tables,
  workspace: string,
  version: number,
): Promise<{ version: number; revision?: string; digest: string; by: string; at: string } | undefined> {
  const [found] = await ledger.entriesOn<ChangeEntry>(workspace, `snapshot:${version}`, {
    below: Number.MAX_SAFE_INTEGER,
  });
  if (!found) return undefined;
  const { revision, digest } = found.entry.change as { revision?: string; digest?: string };
  return { version, revision, digest: digest ?? '', by: found.entry.by, at: found.entry.at };
}

async function heldBy({ keys, secrets }: Tables, workspace: string): Promise<Leftovers> {
  return {
    keys: (await keys.all(workspace))
      .filter(({ revokedAt, expiresAt }) => revokedAt === null && (expiresAt ?? Infinity) > Date.now())
      .map(({ id, agent }) => ({ id, agent })),
    secrets: (await secrets.all(workspace)).flatMap(({ name, sealed }) => (sealed === null ? [] : name)),
  };
}
