import { NoticeJob, type Press } from '#libs/contracts';
import { type NoticeDeps, runNotice } from '#libs/execution';
import { JobQueues, JobWorkers } from '#libs/jobs';
import { type ServiceContext, timeJobs } from '#libs/runtime';
import { RedisSlackPosts } from '#libs/store';

const NOTICES_IN_HAND_MAX = 64;

/** Starts sending notices. Gives the queue on which presses of Slack's buttons go to control. */
export function sendNotices(
  deps: Omit<NoticeDeps, 'notices' | 'posts' | 'log'>,
  { link, log, metrics, partitions, settings, onStop }: ServiceContext,
): JobQueues<Press> {
  const notices = new JobQueues<NoticeJob>(link, 'notices');
  const presses = new JobQueues<Press>(link, 'presses');
  onStop(() => Promise.all([notices.close(), presses.close()]));
  const all = { ...deps, notices, log, posts: new RedisSlackPosts(link) };
  const workers = new JobWorkers({
    link,
    log,
    partitions,
    name: 'notices',
    schema: NoticeJob,
    concurrency: NOTICES_IN_HAND_MAX,
    leaseMs: settings.COUNTERFOIL_LEASE_MS,
    handle: (job, context) => runNotice(all, job, context),
    observe: timeJobs(metrics, 'notices'),
  });
  onStop(() => workers.close());
  return presses;
}
