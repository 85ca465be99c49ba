import {
  type ErrorBody,
  errorBody,
  forAgent,
  type Home,
  isPerAgent,
  type SealedSecrets,
} from '#libs/contracts';
import { type Plaintext, UnwrapError, type Unwrapper } from '#libs/vault/unwrap';

export interface SecretDeps {
  secrets: SealedSecrets;
  unwrapper: Unwrapper;
}

/** Whose call it is. A vendor's event has no agent. */
export interface Caller {
  home: Home;
  agent?: string;
}

/** Why a call has no credential. `message` is a clause for the ledger, and `body` is for the caller. */
export class NoCredential extends Error {
  readonly body: ErrorBody;

  constructor(
    reason: string,
    readonly advice: string,
    code:
      'secret_unavailable' | 'address_refused' | 'vendor_unreachable' | 'not_ready' = 'secret_unavailable',
    retryAfterMs?: number,
  ) {
    super(reason);
    this.body = errorBody(code, `The call was not sent: ${reason}. ${advice}`, { retryAfterMs });
  }
}

/** Opens the caller's own secret, where `pattern` is per agent. Throws `UnwrapError` if it cannot be had. */
export async function secretOf(
  { secrets, unwrapper }: SecretDeps,
  { home, agent }: Caller,
  pattern: string,
): Promise<{ name: string; record: string; secret: Plaintext }> {
  const name = agent === undefined ? pattern : forAgent(pattern, agent);
  const record = isPerAgent(name) ? undefined : await secrets.find(home, name);
  if (record === undefined) throw new UnwrapError(`secret ${name} is not set`);
  return { name, record, secret: await unwrapper.unwrap({ workspace: home.workspace, name }, record) };
}

/** A workspace's secret, or why it cannot be had. It throws only in an outage. */
export async function openSecret(
  deps: SecretDeps,
  home: Home,
  name: string,
): Promise<Plaintext | UnwrapError> {
  try {
    return (await secretOf(deps, { home }, name)).secret;
  } catch (error) {
    if (error instanceof UnwrapError) return error;
    throw error;
  }
}
