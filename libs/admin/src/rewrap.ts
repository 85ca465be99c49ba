import { pause } from '#libs/async';
import { grantNameOf, type Home, type VaultMessage, type VaultReply } from '#libs/contracts';
import { keyIdOf } from '#libs/vault';
import { takeEffect } from './relay.js';
import { keepGrant, type VaultDeps } from './vault.js';

const AT_ONCE = 8;
const TRIES_MAX = 4;
const RETRY_MS = 500;

export interface Rewrapped {
  workspace: string;
  keyId: string;
  secrets: number;
  grants: number;
  /** What is still sealed for another key. While there is any, that key must stay with dispatch. */
  left: { name: string; cause: string }[];
}

/** Has dispatch reseal a workspace's secrets and grants for the key that control now seals with. */
export async function rewrap(deps: VaultDeps, home: Home, by: string): Promise<Rewrapped> {
  const { tables, vaultKey, relay } = deps;
  const { workspace, partition } = home;
  const keyId = vaultKey.id;
  const left: Rewrapped['left'] = [];
  const head = { v: 1, workspace, keyId } as const;
  const ask = async (name: string, message: VaultMessage): Promise<VaultReply> => {
    for (let tries = 1; ; tries++) {
      const reply = await deps.askDispatch(partition, message);
      if (reply.error?.retryable && tries < TRIES_MAX) {
        await pause(RETRY_MS);
        continue;
      }
      if (reply.error) left.push({ name, cause: reply.error.message });
      return reply;
    }
  };

  const secrets = await someAtOnce(await tables.secrets.all(workspace), async ({ name, version, sealed }) => {
    if (sealed === null || keyIdOf(sealed) === keyId) return [];
    const reply = await ask(name, { ...head, kind: 'rewrap_secret', name, sealed });
    return reply.sealed === undefined ? [] : [{ name, version, sealed: reply.sealed }];
  });
  // Dispatch looks at each grant itself, since SQL may be a turn behind.
  const grants = await someAtOnce(await tables.grants.all(workspace), async ({ owner }) => {
    const reply = await ask(grantNameOf(owner), { ...head, kind: 'rewrap_grant', owner });
    await keepGrant(deps, home, owner);
    return reply.sealed === undefined ? [] : [owner];
  });
  const stored = await tables.secrets.rewrap(workspace, secrets, { keyId, grants: grants.length }, by);
  await takeEffect(relay.catchUp());

  // A replica of control that still has the old key may have set one meanwhile.
  for (const { name, sealed } of await tables.secrets.all(workspace)) {
    if (sealed !== null && keyIdOf(sealed) !== keyId && !left.some((each) => each.name === name))
      left.push({ name, cause: 'it was set meanwhile, for another key' });
  }
  for (const { owner, state, sealed } of await tables.grants.all(workspace)) {
    const name = grantNameOf(owner);
    const isLeft = state === 'live' && keyIdOf(sealed) !== keyId;
    if (isLeft && !left.some((each) => each.name === name))
      left.push({ name, cause: 'its login is still sealed for another key' });
  }
  return { workspace, keyId, secrets: stored, grants: grants.length, left };
}

async function someAtOnce<T, R>(items: T[], work: (item: T) => Promise<R[]>): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += AT_ONCE)
    results.push(...(await Promise.all(items.slice(at, at + AT_ONCE).map(work))).flat());
  return results;
}
