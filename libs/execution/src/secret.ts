import type { Home, SealedSecrets } from '#libs/contracts';
import { type Plaintext, UnwrapError, type Unwrapper } from '#libs/vault/unwrap';

export interface SecretDeps {
  secrets: SealedSecrets;
  unwrapper: Unwrapper;
}

/** A workspace's secret, or why it cannot be had. It throws only in an outage. */
export async function openSecret(
  { secrets, unwrapper }: SecretDeps,
  home: Home,
  name: string,
): Promise<Plaintext | UnwrapError> {
  const record = await secrets.find(home, name);
  if (record === undefined) return new UnwrapError(`secret ${name} is not set`);
  return unwrapper
    .unwrap({ workspace: home.workspace, name }, record)
    .catch((error: unknown) => error as UnwrapError);
}
