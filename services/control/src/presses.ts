import { decideByPress, type PressDeps } from '#libs/admin';
import { type NoticeJob, Press } from '#libs/contracts';
import { JobQueues, JobWorkers } from '#libs/jobs';
import { type ServiceContext, timeJobs } from '#libs/runtime';

/** Takes the presses of Slack's buttons that dispatch has checked. */
export function takePresses(deps: Omit<PressDeps, 'notices'>, context: ServiceContext): void {
  const { link, log, metrics, partitions, settings, onStop } = context;
  const notices = new JobQueues<NoticeJob>(link, 'notices');
  onStop(() => notices.close());
  const workers = new JobWorkers({
    link,
    log,
    partitions,
    name: 'presses',
    schema: Press,
    concurrency: 4,
    leaseMs: settings.COUNTERFOIL_LEASE_MS,
    handle: (press, { partition }) => decideByPress({ ...deps, notices }, partition, press),
    observe: timeJobs(metrics, 'presses'),
  });
  onStop(() => workers.close());
}
