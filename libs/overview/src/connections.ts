import { driftViewOf } from '#libs/admin';
import {
  type Connection,
  type ConnectionHealth,
  type ConnectionView,
  grantNameOf,
  oncePer,
  type Snapshot,
} from '#libs/contracts';
import { ceilingOf, weightOf } from '#libs/evidence';
import { loginsOf, secretNamesOf } from '#libs/route';
import type { OverviewDeps, Running } from './deps.js';
import { healthOf, recentCallOf } from './health.js';
import { connectionIn } from './tools.js';

const RECENT_CALLS = 20;

const needsIn = oncePer((snapshot: Snapshot) =>
  oncePer((connection: Connection) => {
    const alone = { ...snapshot, connections: [connection], providers: [], notices: [] };
    return {
      tools: snapshot.tools.filter((tool) => tool.connection === connection.name).map(({ id }) => id),
      secrets: secretNamesOf(alone),
      logins: loginsOf(alone),
    };
  }),
);

export async function connectionsOf(deps: OverviewDeps, running: Running): Promise<ConnectionView[]> {
  const viewOf = await viewerOf(deps, running);
  const views = [];
  // One at a time, to leave the pool of SQL connections to those who are making changes.
  for (const connection of running.snapshot.connections) views.push(await viewOf(connection));
  return views.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function connectionNamed(
  deps: OverviewDeps,
  running: Running,
  name: string,
): Promise<ConnectionView> {
  const connection = connectionIn(running.snapshot, name);
  return (await viewerOf(deps, running))(connection);
}

async function viewerOf(
  { tables, logins, recentCalls, introspections }: OverviewDeps,
  running: Running,
): Promise<(connection: Connection) => Promise<ConnectionView>> {
  const { workspace, snapshot } = running;
  const secrets = await tables.secrets.all(workspace);
  const isSet = new Set(secrets.filter(({ sealed }) => sealed !== null).map(({ name }) => name));
  const loginStates = new Map((await logins.list(workspace)).map((each) => [grantNameOf(each), each.state]));
  const stopped = await tables.disconnections.among(workspace, snapshot.connections);

  return async (connection) => {
    const { auth, lock, trustedWorker } = connection;
    const needs = needsIn(snapshot)(connection);
    const missingSecrets = needs.secrets.filter((name) => !isSet.has(name));
    const missingLogins = needs.logins.flatMap((owner): ConnectionHealth['missingLogins'] => {
      const state = loginStates.get(grantNameOf(owner)) ?? 'none';
      return state === 'live' || state === 'refreshing' ? [] : [{ agent: owner.agent, state }];
    });
    const drift = lock && (await driftViewOf(introspections, running, connection));
    const signs = {
      recent: (await recentCalls.to(workspace, needs.tools, RECENT_CALLS)).map(recentCallOf),
      missingSecrets,
      missingLogins,
      drift: drift && { state: drift.state, checkedAt: drift.checkedAt, changes: drift.changes.length },
      disconnected: stopped.includes(connection),
      incomplete:
        drift?.state === 'unlocked' ||
        missingSecrets.some((name) => name === auth?.secret || name === trustedWorker?.signingKey) ||
        missingLogins.some(({ agent }) => agent === undefined),
    };
    return { ...factsOf(connection), tools: needs.tools.length, health: healthOf(signs, Date.now()) };
  };
}

function factsOf(connection: Connection): Omit<ConnectionView, 'tools' | 'health'> {
  const { name, target, tier, risk, baseUrl, auth, broker, webhook, trustedWorker } = connection;
  const { mayVerify, mayContradict } = weightOf(tier, 'readback', trustedWorker?.mayVerify);
  return {
    name,
    target,
    tier,
    ceiling: ceilingOf(tier),
    mayVerify,
    mayContradict,
    risk,
    origin: new URL(baseUrl).origin,
    auth: auth?.scheme,
    broker: broker?.name,
    webhook: webhook?.scheme,
  };
}
