import {
  type CompiledWorkspace,
  type Connection,
  type Disconnected,
  NotReady,
  Refusal,
  revocableOf,
  type RevocationStep,
} from '#libs/contracts';
import type { WorkspaceRow } from '#libs/sql';
import { takeEffect } from './relay.js';
import type { Tables } from './tables.js';
import type { VaultDeps } from './vault.js';

const NO_BROKER: RevocationStep = {
  state: 'none',
  message:
    'it has no broker; revoke its credential where that was issued, and delete any secret that holds it',
};

export async function connectionIn(tables: Tables, home: WorkspaceRow, name: string): Promise<Connection> {
  const body = await tables.workspaces.snapshotBody(home.workspace, home.snapshotVersion);
  const { connections } = JSON.parse(body) as CompiledWorkspace;
  const found = connections.find((each) => each.name === name);
  if (found) return found;
  const known = connections.map((each) => each.name).join(', ') || 'none';
  throw new Refusal('not_found', `Workspace ${home.workspace} has no such connection. It has: ${known}.`);
}

/** Both steps of revocation. Ours comes first, and each is tried however the other fares. It may be repeated. */
export async function disconnect(
  deps: VaultDeps,
  home: WorkspaceRow,
  name: string,
  by: string,
): Promise<Disconnected> {
  const connection = await connectionIn(deps.tables, home, name);
  const gateway = await stepOf(stopCalls(deps, home, connection, by));
  const broker = connection.broker ? await stepOf(deleteAccount(deps, home, connection, by)) : NO_BROKER;
  return { connection: name, ok: gateway.state !== 'failed' && broker.state !== 'failed', gateway, broker };
}

/** Undoes our step alone. False if the connection was not disconnected. */
export async function reconnect(
  { tables, relay }: VaultDeps,
  home: WorkspaceRow,
  name: string,
  by: string,
): Promise<boolean> {
  const connection = await connectionIn(tables, home, name);
  const changed = await tables.disconnections.turn(home.workspace, connection, 'reconnected', by);
  await takeEffect(relay.catchUp());
  return changed;
}

async function stopCalls(
  { tables, relay }: VaultDeps,
  { workspace }: WorkspaceRow,
  connection: Connection,
  by: string,
): Promise<RevocationStep> {
  const changed = await tables.disconnections.turn(workspace, connection, 'disconnected', by);
  for (const { owner } of await tables.grants.all(workspace))
    if (owner.connection === connection.name) await tables.grants.logOut(workspace, owner, by);
  await takeEffect(relay.catchUp());
  return { state: changed ? 'done' : 'already_done', message: 'no call is sent' };
}

async function deleteAccount(
  deps: VaultDeps,
  { workspace, partition }: WorkspaceRow,
  connection: Connection,
  by: string,
): Promise<RevocationStep> {
  const { step, error } = await deps.askDispatch(partition, {
    v: 1,
    kind: 'delete_account',
    workspace,
    connection: connection.name,
    revocable: revocableOf(connection),
  });
  if (step?.state === 'done') await deps.tables.disconnections.noteDeleted(workspace, connection, by);
  return step ?? { state: 'failed', message: error?.message ?? 'dispatch gave no answer' };
}

async function stepOf(taking: Promise<RevocationStep>): Promise<RevocationStep> {
  try {
    return await taking;
  } catch (error) {
    if (error instanceof NotReady) return { state: 'failed', message: error.reason };
    throw error;
  }
}
