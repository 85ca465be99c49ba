import { untilReady } from '#libs/async';
import {
  CASE_JOB_RETRY,
  type CaseJob,
  COMMAND_SEAL,
  type CommandJob,
  type Home,
  type JobQueue,
  SealedCommand,
} from '#libs/contracts';
import { UnwrapError } from '#libs/vault/unwrap';
import { signWithSeed } from '#libs/webhooks';
import type { ExecutionDeps } from './deps.js';

const TIMEOUT_MS = 10_000;

export interface CommandDeps extends Pick<ExecutionDeps, 'unwrapper' | 'egress'> {
  rights: { isRevoked(home: Home, runId: string): Promise<boolean> };
  caseJobs: JobQueue<CaseJob>;
}

interface Attempt {
  partition: number;
  signal: AbortSignal;
  isLast: boolean;
}

interface Fault {
  reason: string;
  /** Another try would end the same way. */
  isFinal: boolean;
}

/** Posts a COMMAND to its worker, and tells control how that went. Throws to be tried again. */
export async function deliverCommand(deps: CommandDeps, job: CommandJob, attempt: Attempt): Promise<void> {
  const { workspace, caseId, runId } = job;
  const { partition, signal, isLast } = attempt;
  if (await untilReady(() => deps.rights.isRevoked({ workspace, partition }, runId), signal)) return;
  const fault = await untilReady(() => send(deps, job, signal), signal);
  if (fault && (signal.aborted || !(fault.isFinal || isLast)))
    throw new Error(`a COMMAND of ${caseId} did not reach its worker: ${fault.reason}`);
  const kind = fault ? 'undeliverable' : 'delivered';
  const report = { v: 1, workspace, caseId, runId, kind, reason: fault?.reason } as const;
  const options = { id: `${runId}-${kind}`, retry: CASE_JOB_RETRY };
  await untilReady(() => deps.caseJobs.add(partition, report, options), signal);
}

async function send(deps: CommandDeps, job: CommandJob, signal: AbortSignal): Promise<Fault | undefined> {
  let command: SealedCommand;
  try {
    const opened = await deps.unwrapper.unwrap({ workspace: job.workspace, name: COMMAND_SEAL }, job.sealed);
    command = SealedCommand.parse(JSON.parse(opened.reveal()));
  } catch (error) {
    if (error instanceof UnwrapError) return { reason: error.message, isFinal: false };
    throw error;
  }
  const { signingSeed, body } = command;
  const { origin, pathname } = new URL(job.url);
  // The worker's answer may echo the token, so nothing but its status is used.
  const exchange = await deps.egress.send(
    {
      baseUrl: origin,
      headers: { 'content-type': 'application/json' },
      allowPrivate: job.allowPrivate,
      timeoutMs: TIMEOUT_MS,
    },
    {
      method: 'POST',
      target: pathname,
      headers: signWithSeed(signingSeed, { id: job.runId, at: Date.now(), body }),
      body,
    },
    undefined,
    signal,
  );
  if (exchange.kind === 'answered') {
    const { status } = exchange;
    return status < 300 ? undefined : { reason: `the worker answered ${status}`, isFinal: status === 410 };
  }
  const isFinal = exchange.kind === 'not_sent' && exchange.code === 'address_refused';
  return { reason: exchange.reason.replaceAll('vendor', 'worker'), isFinal };
}
