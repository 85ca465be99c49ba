import { type GrantOwner, type Home, Refusal, type VaultMessage, type VaultReply } from '#libs/contracts';
import type { RedisGrants } from '#libs/store';
import { KeyRefused, type SecretAddress, sealSecret, type WrappingKey } from '#libs/vault';
import type { Relay } from './relay.js';
import type { Tables } from './tables.js';

/** What control needs for the work that it shares with dispatch. */
export interface VaultDeps {
  tables: Tables;
  relay: Relay;
  grants: RedisGrants;
  vaultKey: WrappingKey;
  askDispatch(partition: number, message: VaultMessage): Promise<VaultReply>;
}

/** Control can never open the record again. */
export async function seal(
  key: WrappingKey,
  address: SecretAddress,
  text: string,
): Promise<{ sealed: string; last4: string }> {
  const record = await sealSecret(key, address, text).catch((error: unknown) => {
    throw error instanceof KeyRefused
      ? new Refusal('conflict', `Nothing was sealed: the vault key ${error.message}.`)
      : error;
  });
  return { sealed: JSON.stringify(record), last4: record.last4 };
}

/** Brings SQL and Redis to the later of their two turns of a grant. */
export async function keepGrant(
  { tables, grants }: Pick<VaultDeps, 'tables' | 'grants'>,
  home: Home,
  owner: GrantOwner,
): Promise<void> {
  // Dispatch sends no second message while one is unanswered, so this goes on until it has caught up.
  for (;;) {
    const grant = await grants.read(home, owner);
    if (grant.login > 0) await tables.grants.keep(home.workspace, owner, grant);
    const [row] = await tables.grants.all(home.workspace, owner);
    if (!row || (await grants.mirror(home, owner, row))) return;
  }
}
