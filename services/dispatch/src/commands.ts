import { type CaseJob, CommandJob } from '#libs/contracts';
import { type CommandDeps, deliverCommand } from '#libs/execution';
import { JobQueues, JobWorkers } from '#libs/jobs';
import { type ServiceContext, timeJobs } from '#libs/runtime';
import { RedisCaseRights } from '#libs/store';

const COMMANDS_IN_HAND_MAX = 256;
// So that one workspace's silent worker does not hold up the COMMANDs of all.
const COMMANDS_OF_WORKSPACE_MAX = 64;

/** Starts delivering COMMANDs to the workers of cases. */
export function deliverCommands(
  { unwrapper, egress }: Pick<CommandDeps, 'unwrapper' | 'egress'>,
  { link, log, metrics, partitions, settings, onStop }: ServiceContext,
): void {
  const caseJobs = new JobQueues<CaseJob>(link, 'cases');
  onStop(() => caseJobs.close());
  const deps = { unwrapper, egress, caseJobs, rights: new RedisCaseRights(link) };
  const workers = new JobWorkers({
    link,
    log,
    partitions,
    name: 'commands',
    schema: CommandJob,
    concurrency: COMMANDS_IN_HAND_MAX,
    share: { ownerOf: ({ workspace }) => workspace, max: COMMANDS_OF_WORKSPACE_MAX },
    leaseMs: settings.COUNTERFOIL_LEASE_MS,
    handle: (job, attempt) => deliverCommand(deps, job, attempt),
    observe: timeJobs(metrics, 'commands'),
  });
  onStop(() => workers.close());
}
