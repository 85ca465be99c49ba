import { type Connection, type ErrorBody, errorBody, type Home } from '#libs/contracts';
import { type Credential, fixedCredential } from '#libs/egress';
import { UnwrapError } from '#libs/vault/unwrap';
import { openSecret, type SecretDeps } from './secret.js';

export type CredentialDeps = SecretDeps;

/** Why a call has no credential. `message` is a clause for the ledger, and `body` is for the caller. */
export class NoCredential extends Error {
  constructor(
    reason: string,
    readonly body: ErrorBody,
  ) {
    super(reason);
  }
}

/** The credential that `agent` has for a connection, if it needs one. It throws only in an outage. */
export async function openCredential(
  deps: CredentialDeps,
  { auth }: Connection,
  { home }: { home: Home; agent: string | undefined; signal: AbortSignal },
): Promise<Credential | NoCredential | undefined> {
  if (!auth) return undefined;
  const secret = await openSecret(deps, home, auth.secret);
  if (!(secret instanceof UnwrapError)) return fixedCredential(auth, secret);
  const message = `The call was not sent: ${secret.message}. An operator must set it.`;
  return new NoCredential(secret.message, errorBody('secret_unavailable', message));
}
