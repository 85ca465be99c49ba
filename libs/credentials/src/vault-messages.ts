import {
  Authorization,
  errorBody,
  grantNameOf,
  type Grants,
  type Home,
  newId,
  type Snapshots,
  type VaultMessageOf,
  type VaultReply,
} from '#libs/contracts';
import type { Egress } from '#libs/egress';
import { keyIdOf, type SecretAddress } from '#libs/vault';
import { UnwrapError } from '#libs/vault/unwrap';
import { openClient } from './oauth/client.js';
import { askForTokens } from './oauth/endpoint.js';
import { faultOf, stillRefreshing } from './oauth/refresher.js';
import { sealTokens } from './oauth/tokens.js';
import { asNoCredential } from './open.js';
import type { SecretDeps } from './secret.js';

export interface VaultDeps extends SecretDeps {
  snapshots: Snapshots;
  grants: Grants;
  egress: Egress;
}

/** Does for control what takes the key that unwraps. Nothing in an answer can be opened without that key. */
export async function answerVaultMessage(
  deps: VaultDeps,
  message: VaultMessageOf<'exchange_code' | 'rewrap_secret' | 'rewrap_grant'>,
  partition: number,
): Promise<VaultReply> {
  const home = { workspace: message.workspace, partition };
  try {
    switch (message.kind) {
      case 'exchange_code':
        return await exchangeCode(deps, home, message);
      case 'rewrap_secret':
        return { sealed: await resealed(deps, message, message.sealed, message.keyId) };
      case 'rewrap_grant':
        return await rewrapGrant(deps, home, message);
    }
  } catch (error) {
    const { message: reason, body } = asNoCredential(error);
    return { error: errorBody(body.retryable ? 'not_ready' : 'conflict', reason) };
  }
}

async function exchangeCode(
  deps: VaultDeps,
  home: Home,
  { owner, sealed, keyId }: VaultMessageOf<'exchange_code'>,
): Promise<VaultReply> {
  const connection = (await deps.snapshots.latest(home)).connections.find(
    ({ name }) => name === owner.connection,
  );
  const auth = connection?.auth;
  if (
    !connection ||
    auth?.scheme !== 'oauth2' ||
    !auth.login ||
    auth.perAgent !== (owner.agent !== undefined)
  )
    throw new UnwrapError(`${owner.connection} has changed since the login began`);
  const client = await openClient(deps, connection, auth, { home, agent: owner.agent });
  const opened = await deps.unwrapper.unwrap(client.address, sealed);
  const authorization = Authorization.parse(JSON.parse(opened.reveal()));
  const envelope = await deps.unwrapper.envelopeFor(keyId, client.address);
  const issue = await askForTokens(deps.egress, client, { grant: 'authorization_code', ...authorization });
  if (issue.kind !== 'issued') throw faultOf(client, issue);
  const { tokens } = issue;
  return { sealed: sealTokens(envelope, tokens), endsAt: tokens.refresh ? undefined : tokens.expiresAt };
}

/** By the same compare-and-set as a refresh, so that neither can undo the other. */
async function rewrapGrant(
  deps: VaultDeps,
  home: Home,
  { owner, keyId }: VaultMessageOf<'rewrap_grant'>,
): Promise<VaultReply> {
  const grant = await deps.grants.read(home, owner);
  if (grant.leased) throw stillRefreshing({ owner });
  if (grant.state !== 'live' || keyIdOf(grant.sealed) === keyId) return {};
  const sealed = await resealed(deps, { ...home, name: grantNameOf(owner) }, grant.sealed, keyId);
  const how = { holder: newId('att'), leaseMs: 0, durable: true };
  if (await deps.grants.advance(home, owner, { ...grant, turn: grant.turn + 1, sealed }, how))
    return { sealed };
  throw stillRefreshing({ owner });
}

/** Under a fresh data key, since whoever has the old vault key has the old one. */
async function resealed(
  { unwrapper }: SecretDeps,
  address: SecretAddress,
  record: string,
  keyId: string,
): Promise<string> {
  const envelope = await unwrapper.envelopeFor(keyId, address);
  return JSON.stringify(envelope((await unwrapper.unwrap(address, record)).reveal()));
}
