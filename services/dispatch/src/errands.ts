import { Errand } from '#libs/contracts';
import { type ExecutionDeps, runErrand } from '#libs/execution';
import { JobWorkers } from '#libs/jobs';
import { type ServiceContext, timeJobs } from '#libs/runtime';

// Below a connection's share of the replica, so that errands cannot crowd calls out.
const ERRANDS_IN_HAND_MAX = 64;

export function runErrands(
  deps: ExecutionDeps,
  { link, log, metrics, partitions, settings, onStop }: ServiceContext,
): void {
  const workers = new JobWorkers({
    link,
    log,
    partitions,
    name: 'errands',
    schema: Errand,
    concurrency: ERRANDS_IN_HAND_MAX,
    leaseMs: settings.COUNTERFOIL_LEASE_MS,
    handle: (errand, context) => runErrand(deps, errand, context),
    observe: timeJobs(metrics, 'errands'),
  });
  onStop(() => workers.close());
}
