import { createHash } from 'node:crypto';
import {
  type Connection,
  forAgent,
  type GrantOwner,
  grantNameOf,
  type Home,
  loginCommandOf,
  type OAuthClient,
} from '#libs/contracts';
import { keyIdOf, type SecretAddress } from '#libs/vault';
import type { Plaintext } from '#libs/vault/unwrap';
import { type Caller, NoCredential, type SecretDeps, secretOf } from '../secret.js';

/** An OAuth client as one caller uses it, with its secret open. */
export interface Client {
  home: Home;
  owner: GrantOwner;
  /** Where its tokens are sealed. */
  address: SecretAddress;
  auth: OAuthClient;
  allowPrivate: boolean;
  id: string;
  secret?: Plaintext;
  /** The vault key of its secret. */
  keyId?: string;
  /** Tokens are good only for the client that they were issued to, and go to no other token endpoint. */
  fingerprint: string;
}

export async function openClient(
  deps: SecretDeps,
  { name: connection, allowPrivate }: Connection,
  auth: OAuthClient,
  caller: Caller,
): Promise<Client> {
  const { home, agent } = caller;
  if (auth.perAgent && agent === undefined)
    throw new NoCredential(`${connection} has tokens for each agent`, 'Say which agent.');
  const owner = auth.perAgent ? { connection, agent } : { connection };
  const opened = auth.secret === undefined ? undefined : await secretOf(deps, caller, auth.secret);
  const id = forAgent(auth.clientId, agent ?? '');
  // A login outlives a new client secret. A token that is had for the asking follows every change.
  const terms = auth.login ? [] : [auth.scopes, auth.params, opened?.secret.reveal()];
  return {
    home,
    owner,
    address: { workspace: home.workspace, name: grantNameOf(owner) },
    auth,
    allowPrivate,
    id,
    secret: opened?.secret,
    keyId: opened && keyIdOf(opened.record),
    fingerprint: createHash('sha256')
      .update(JSON.stringify([auth.tokenUrl, id, ...terms]))
      .digest('base64url'),
  };
}

export function loginNeeded({ owner }: Client, cause: string): NoCredential {
  return new NoCredential(
    `${owner.connection} needs a login, because ${cause}`,
    `An operator must run "${loginCommandOf(owner)}".`,
  );
}
