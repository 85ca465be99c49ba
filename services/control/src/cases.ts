import { repeat } from '#libs/async';
import { type Casework, caseworkOf, expireRuns, modulesIn, runCaseJob } from '#libs/casework';
import { CaseJob, type CommandJob, NotReady } from '#libs/contracts';
import { JobQueues, JobWorkers } from '#libs/jobs';
import { type ServiceContext, setting, timeJobs } from '#libs/runtime';
import type { Database } from '#libs/sql';
import { RedisCaseRights } from '#libs/store';
import type { WrappingKey } from '#libs/vault';

const EXPIRE_EVERY_MS = 1000;
const JOBS_IN_HAND_MAX = 8;

export const CASE_SETTINGS = { COUNTERFOIL_CASE_MODULES: setting.text.optional() };

type Context = ServiceContext<{ COUNTERFOIL_SERVICE_SECRET: string; COUNTERFOIL_CASE_MODULES?: string }>;

export function caseworkFor(
  parts: { database: Database; vaultKey: WrappingKey; catchUp: () => Promise<void> },
  { link, settings, onStop }: Context,
): Casework {
  const commands = new JobQueues<CommandJob>(link, 'commands');
  const caseJobs = new JobQueues<CaseJob>(link, 'cases');
  onStop(() => Promise.all([commands.close(), caseJobs.close()]));
  const serviceSecret = settings.COUNTERFOIL_SERVICE_SECRET;
  return caseworkOf({ ...parts, commands, caseJobs, serviceSecret, rights: new RedisCaseRights(link) });
}

/** Starts running modules, hearing from dispatch, and ending what has expired. */
export function tendCases(
  casework: Casework,
  { link, log, metrics, partitions, settings, onStop }: Context,
): void {
  const deps = { ...casework, runModule: modulesIn(settings.COUNTERFOIL_CASE_MODULES) };
  const workers = new JobWorkers({
    link,
    log,
    partitions,
    name: 'cases',
    schema: CaseJob,
    concurrency: JOBS_IN_HAND_MAX,
    leaseMs: settings.COUNTERFOIL_LEASE_MS,
    handle: (job, context) => runCaseJob(deps, job, context),
    observe: timeJobs(metrics, 'cases'),
  });
  const stopping = new AbortController();
  const expiring = repeat(
    EXPIRE_EVERY_MS,
    () => expireRuns(casework, stopping.signal),
    (error) => {
      if (!(error instanceof NotReady)) log.error({ err: error }, 'ending expired bindings failed');
    },
  );
  onStop(() => {
    stopping.abort();
    return Promise.all([workers.close(), expiring.stop()]);
  });
}
