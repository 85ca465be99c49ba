import { type AccessTokens, hashKey, type IssueKey } from '#libs/auth';
import {
  accountIdOf,
  type IssuedKey,
  type KeyRecord,
  Refusal,
  type Snapshot,
  type Snapshots,
} from '#libs/contracts';
import { agentOfBearer } from '#libs/route';

export interface SignInDeps {
  snapshots: Snapshots;
  accessTokens: AccessTokens;
  issueKey: IssueKey;
}

/**
 * An access token, as the key that it stands for. `workspace` comes from the address that the caller
 * chose and never from the token, so no workspace's settings can draw in the callers of another.
 */
export async function identifyByToken(
  deps: SignInDeps,
  token: string,
  workspace: string | undefined,
): Promise<KeyRecord> {
  if (workspace === undefined) {
    const message =
      'This address takes virtual keys only. Send an access token to /workspaces/NAME/mcp or /workspaces/NAME/v1.';
    throw new Refusal('unauthorized', message);
  }
  const found = deps.snapshots.locate(workspace);
  if (!found) throw takesNoTokens();
  const { home, snapshot } = found;
  try {
    return await keyOf(deps, token, snapshot, home.partition);
  } catch (error) {
    // Only the latest snapshot may turn a token away.
    const latest = await deps.snapshots.latest(home);
    if (latest.version === snapshot.version) throw error;
    return keyOf(deps, token, latest, home.partition);
  }
}

async function keyOf(
  deps: SignInDeps,
  token: string,
  snapshot: Snapshot,
  partition: number,
): Promise<KeyRecord> {
  const { workspace, env, signIn } = snapshot;
  if (!signIn) throw takesNoTokens();
  const { signedIn, groups, expiresAt } = await deps.accessTokens.verify(token, signIn, signIn.audience);
  const agent = agentOfBearer(snapshot, signedIn, groups);
  if (!agent) {
    const fault = `${signedIn.name ?? signedIn.subject} has signed in, but has no agent in workspace ${workspace}`;
    const why =
      groups.length > 0 ? 'no template is for their groups' : `the token has no "${signIn.groupsClaim}"`;
    throw new Refusal('forbidden', `${fault}: no agent lists their subject, and ${why}.`);
  }
  // One id for all of a subject's tokens, so that a new token brings no new key budget.
  const id = `key_${hashKey(`${workspace} ${accountIdOf(signedIn)}`).slice(0, 32)}` as const;
  const templated = groups.filter((group) =>
    snapshot.agentTemplates?.some(({ members }) => members.includes(group)),
  );
  return {
    format: 1,
    id,
    workspace,
    partition,
    agent: agent.name,
    env,
    revoked: false,
    expiresAt,
    signedIn,
    groups: templated,
  };
}

function takesNoTokens(): Refusal {
  return new Refusal('unauthorized', 'No workspace at this address takes access tokens. Send a virtual key.');
}

/** Trades a sign-in for an expiring key. `key` must stand for an access token. */
export async function issueKeyFor(deps: SignInDeps, key: KeyRecord): Promise<IssuedKey> {
  const { workspace, agent, signedIn } = key;
  const clientId = (await deps.snapshots.latest(key)).signIn?.clientId;
  // Otherwise any MCP client could turn a token that lasts minutes into a key that lasts hours.
  if (clientId === undefined || signedIn?.client !== clientId)
    throw new Refusal(
      'forbidden',
      'Only a token issued to the workspace\'s "sign_in.client_id" can get a key.',
    );
  return deps.issueKey({ workspace, agent, signedIn });
}
