import {
  type Connection,
  type DriftReport,
  type Home,
  type IntrospectionJob,
  type Introspections,
  isPerAgent,
  type JobQueue,
  type Listing,
  type NoticeJob,
  type Snapshot,
} from '#libs/contracts';
import { NoCredential, openCredential } from '#libs/credentials';
import { introspect } from '#libs/federation';
import { driftNoticeOf, driftOf, reportOn } from '#libs/lock';
import { announce } from '#libs/notices';
import type { ExecutionDeps } from './deps.js';

const AGENTS_TRIED_MAX = 100;
/** Checks come a little late, so one that is nearly due is run. */
const EARLY_SHARE = 0.9;

export interface IntrospectionDeps extends ExecutionDeps {
  introspections: Introspections;
  notices: JobQueue<NoticeJob>;
  onChecked: (home: Home, connection: string, report: DriftReport) => void;
}

interface Asking {
  job: IntrospectionJob;
  home: Home;
  snapshot: Snapshot;
  connection: Connection;
  signal: AbortSignal;
}

export function isDriftCheckDue({ lock }: Connection, last: DriftReport | undefined): boolean {
  if (!lock?.tools || lock.checkEveryMs === undefined) return false;
  return !last || Date.now() - Date.parse(last.checkedAt) >= lock.checkEveryMs * EARLY_SHARE;
}

/** Lists the tools of a connection as it is applied now. It changes no lock, snapshot or tool. */
export async function runIntrospection(
  deps: IntrospectionDeps,
  job: IntrospectionJob,
  { partition, signal }: { partition: number; signal: AbortSignal },
): Promise<void> {
  const home = { workspace: job.workspace, partition };
  const snapshot = await deps.snapshots.latest(home);
  const connection = snapshot.connections.find(({ name }) => name === job.connection);
  const work = job.purpose === 'list' ? list : checkDrift;
  const found = connection?.lock
    ? await work(deps, { job, home, snapshot, connection, signal })
    : 'it has been removed';
  if (job.requestId === undefined) return;
  const answer = typeof found === 'string' ? { fault: found } : { listing: found };
  await deps.introspections.answer(home, job.requestId, { format: 1, ...answer });
}

async function checkDrift(deps: IntrospectionDeps, asking: Asking): Promise<undefined> {
  const { job, home, connection, signal } = asking;
  const { name, lock: { tools: locked } = {} } = connection;
  if (!locked) return;
  const last = reportOn(locked, await deps.introspections.report(home, name));
  // Each replica may have asked for it.
  if (job.requestId === undefined && !isDriftCheckDue(connection, last)) return;
  const report = driftOf(locked, await list(deps, asking), last, new Date());
  if (signal.aborted) return;
  const notice = driftNoticeOf(name, report, last);
  // First, or a crash between the two would lose it.
  if (notice) await announce(deps.notices, home, notice);
  await deps.introspections.keepReport(home, name, report);
  deps.onChecked(home, name, report);
}

async function list(deps: IntrospectionDeps, asking: Asking): Promise<Listing | string> {
  const { job, home, snapshot, connection, signal } = asking;
  if (await deps.ringOf(home.partition).isDisconnected(home.workspace, connection))
    return 'it has been disconnected';
  const { auth } = connection;
  const isOwn = auth?.scheme === 'oauth2' ? auth.perAgent : isPerAgent(auth?.secret);
  const agents = isOwn && job.agent === undefined ? snapshot.agents.map(({ name }) => name) : [job.agent];
  let fault: string | undefined;
  for (const agent of agents.slice(0, AGENTS_TRIED_MAX)) {
    const credential = await openCredential(deps, connection, { home, agent, signal });
    if (!(credential instanceof NoCredential))
      return introspect({ egress: deps.egress, connection, credential, signal }, job.timeoutMs);
    fault ??= credential.message;
  }
  return fault ?? 'each agent has its own credential, and the workspace lists no agent';
}
