import { Counter, Gauge } from 'prom-client';
import { repeat } from '#libs/async';
import {
  type Connection,
  type Home,
  IntrospectionJob,
  messageOf,
  type NoticeJob,
  NotReady,
} from '#libs/contracts';
import {
  type ExecutionDeps,
  type IntrospectionDeps,
  isDriftCheckDue,
  runIntrospection,
} from '#libs/execution';
import { JobQueues, JobWorkers } from '#libs/jobs';
import { reportOn } from '#libs/lock';
import { fromZero, type ServiceContext, timeJobs } from '#libs/runtime';
import { RedisIntrospections, type SnapshotCache } from '#libs/store';

const IN_HAND_MAX = 16;
const SWEEP_EVERY_MS = 1000;
/** How long a replica goes without reading a connection's report, and so how late a check can be. */
const LOOK_EVERY_MS_MAX = 5 * 60_000;

/** Runs introspections, and asks for each drift check as it falls due. */
export function runIntrospections(
  base: ExecutionDeps,
  snapshots: SnapshotCache,
  context: ServiceContext,
): void {
  const { link, log, partitions, settings, metrics, onStop } = context;
  const drifted = new Gauge({
    name: 'counterfoil_drifted_tools',
    help: "Tools that differ from their connection's lock file, as of the last check.",
    labelNames: ['workspace', 'connection'],
    registers: [metrics],
  });
  const checks = new Counter({
    name: 'counterfoil_drift_checks_total',
    help: 'Drift checks that this replica made.',
    labelNames: ['result'],
    registers: [metrics],
  });
  fromZero(checks, 'result', ['unchanged', 'drifted', 'failed']);
  const jobs = new JobQueues<IntrospectionJob>(link, 'introspections');
  const notices = new JobQueues<NoticeJob>(link, 'notices');
  onStop(() => Promise.all([jobs.close(), notices.close()]));
  const deps: IntrospectionDeps = {
    ...base,
    notices,
    introspections: new RedisIntrospections(link),
    onChecked({ workspace }, connection, { changes, fault }) {
      drifted.set({ workspace, connection }, changes.length);
      checks.inc({ result: fault ? 'failed' : changes.length > 0 ? 'drifted' : 'unchanged' });
    },
  };
  const workers = new JobWorkers({
    link,
    log,
    partitions,
    name: 'introspections',
    schema: IntrospectionJob,
    concurrency: IN_HAND_MAX,
    leaseMs: settings.COUNTERFOIL_LEASE_MS,
    handle: (job, running) => runIntrospection(deps, job, running),
    observe: timeJobs(metrics, 'introspections'),
  });
  onStop(() => workers.close());

  async function look(home: Home, connection: Connection): Promise<void> {
    const { workspace, partition } = home;
    const { name, lock } = connection;
    const last = reportOn(lock?.tools ?? [], await deps.introspections.report(home, name));
    drifted.set({ workspace, connection: name }, last?.changes.length ?? 0);
    const job = { v: 1, purpose: 'drift', workspace, connection: name } as const;
    if (isDriftCheckDue(connection, last)) await jobs.add(partition, job, { id: `${workspace}.${name}` });
  }

  let lookedAt = new Map<string, number>();
  async function sweep(): Promise<void> {
    const seen = new Map<string, number>();
    for (const { home, snapshot } of snapshots.all()) {
      for (const connection of snapshot.connections) {
        const everyMs = connection.lock?.tools && connection.lock.checkEveryMs;
        if (everyMs === undefined) continue;
        const [id, now] = [`${home.workspace}.${connection.name}`, performance.now()];
        const at = lookedAt.get(id) ?? now;
        const isTime = now - at >= Math.min(everyMs, LOOK_EVERY_MS_MAX);
        if (isTime) await look(home, connection);
        seen.set(id, isTime ? now : at);
      }
    }
    for (const id of lookedAt.keys()) if (!seen.has(id)) drifted.remove(...id.split('.'));
    lookedAt = seen;
  }
  const sweeping = repeat(SWEEP_EVERY_MS, sweep, (error) => {
    if (!(error instanceof NotReady))
      log.warn({ cause: messageOf(error) }, 'drift checks were not scheduled');
  });
  onStop(() => sweeping.stop());
}
