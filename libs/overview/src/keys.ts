import type { z } from 'zod';
import { keyRecordOf } from '#libs/admin';
import type { KeyPage, KeyRecord, KeyView, Snapshot } from '#libs/contracts';
import { agentOf, isStillTrusted } from '#libs/route';
import type { OverviewDeps, Running } from './deps.js';
import { type KeysQuery, pageOf } from './input.js';

export async function keysOf(
  deps: OverviewDeps,
  running: Running,
  query: z.infer<typeof KeysQuery>,
): Promise<KeyPage> {
  const keys = (await keysIn(deps, running)).filter(
    ({ agent, state }) => agent === (query.agent ?? agent) && state === (query.state ?? state),
  );
  if (query.order === 'newest') keys.reverse();
  const { page, ...paged } = pageOf(keys, query, ({ id, agent, signedIn }) =>
    [id, agent, signedIn?.name, signedIn?.subject].join(' '),
  );
  return { keys: page, ...paged };
}

/** Oldest first. */
export async function keysIn({ tables }: OverviewDeps, { workspace, snapshot }: Running): Promise<KeyView[]> {
  return (await tables.keys.all(workspace)).map((row) => {
    const key = keyRecordOf(row);
    return {
      id: key.id,
      agent: key.agent,
      env: key.env,
      state: stateOf(key, snapshot),
      createdAt: timeOf(row.createdAt),
      revokedAt: row.revokedAt === null ? null : timeOf(row.revokedAt),
      expiresAt: key.expiresAt === undefined ? undefined : timeOf(key.expiresAt),
      signedIn: key.signedIn,
    };
  });
}

function stateOf(key: KeyRecord, snapshot: Snapshot): KeyView['state'] {
  if (key.revoked) return 'revoked';
  if ((key.expiresAt ?? Infinity) <= Date.now()) return 'expired';
  return key.env === snapshot.env && isStillTrusted(key, snapshot) && agentOf(snapshot, key.agent)
    ? 'live'
    : 'dormant';
}

function timeOf(ms: number): string {
  return new Date(ms).toISOString();
}
