import type { Connection, ConnectionAuth } from '#libs/contracts';
import { type Credential, fixedCredential, type Scrubber } from '#libs/egress';
import { KeyOutage } from '#libs/vault';
import { UnwrapError } from '#libs/vault/unwrap';
import { awsCredential } from './aws/credential.js';
import { oauthCredential, oauthScrubber } from './oauth/credential.js';
import type { Refresher } from './oauth/refresher.js';
import { type Caller, NoCredential, type SecretDeps, secretOf } from './secret.js';

export interface CredentialDeps extends SecretDeps {
  refresher: Refresher;
}

/** The credential that an agent has for a connection, if it needs one. It throws only when Redis is away. */
export async function openCredential(
  deps: CredentialDeps,
  connection: Connection,
  caller: Caller & { signal: AbortSignal },
): Promise<Credential | NoCredential | undefined> {
  const { auth } = connection;
  if (!auth) return undefined;
  try {
    return await (auth.scheme === 'oauth2'
      ? oauthCredential(deps, connection, auth, caller)
      : storedCredential(deps, auth, caller));
  } catch (error) {
    return asNoCredential(error);
  }
}

/** Scrubs a connection's shared credential from what its vendor sends unasked. It fetches no token. */
export async function scrubberOf(
  deps: CredentialDeps,
  connection: Connection,
  caller: Caller,
): Promise<Scrubber | undefined> {
  const { auth } = connection;
  try {
    if (auth?.scheme === 'oauth2') return await oauthScrubber(deps, connection, auth, caller);
    return auth && (await storedCredential(deps, auth, caller)).scrubber();
  } catch (error) {
    if (error instanceof UnwrapError || error instanceof NoCredential) return undefined;
    throw error;
  }
}

async function storedCredential(
  deps: SecretDeps,
  auth: Exclude<ConnectionAuth, { scheme: 'oauth2' }>,
  caller: Caller,
): Promise<Credential> {
  const { name, secret } = await secretOf(deps, caller, auth.secret);
  const own = { ...auth, secret: name };
  return own.scheme === 'aws_sigv4' ? awsCredential(own, secret) : fixedCredential(own, secret);
}

/** Throws again whatever is not about the credential. */
export function asNoCredential(error: unknown): NoCredential {
  if (error instanceof NoCredential) return error;
  if (error instanceof UnwrapError) return new NoCredential(error.message, 'An operator must set it.');
  if (error instanceof KeyOutage)
    return new NoCredential(error.reason, 'Try again shortly.', 'not_ready', 1000);
  throw error;
}
