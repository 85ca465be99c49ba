import { project } from '#libs/arguments';
import {
  bindingOf,
  complete,
  endRun,
  GATEWAY,
  identityOf,
  liveRun,
  logChange,
  markDelivered,
  type Turn,
} from '#libs/cases';
import { type CaseJob, type Home, Refusal, type Run } from '#libs/contracts';
import { type JsonObject, parseJson, stringifyJson } from '#libs/json';
import { AnObject, bodyOf } from './input.js';
import type { ModuleResult, RunModule } from './modules.js';
import { step, type TurnDeps } from './turns.js';
import { findCase, type Found } from './visit.js';

const EXPIRY_PAGE_SIZE = 100;
const MODULE_MS_MAX = 30_000;

/** Ends the runs that are past their time. Their tokens and grants have lapsed already. */
export async function expireRuns(deps: TurnDeps, signal?: AbortSignal): Promise<void> {
  for (let more = true; more && !signal?.aborted;) {
    const due = await deps.table.due(deps.now(), EXPIRY_PAGE_SIZE);
    // A few at a time, so that requests still get connections to the database.
    for (let at = 0; at < due.length; at += 4) {
      await Promise.all(
        due.slice(at, at + 4).map(async ({ id, ...home }) => {
          await step(deps, home, await findCase(deps, home.workspace, id), () => undefined);
        }),
      );
    }
    more = due.length === EXPIRY_PAGE_SIZE;
  }
}

/** A job may come twice, or after its run has ended. It then does nothing. */
export async function runCaseJob(
  deps: TurnDeps & { runModule: RunModule },
  job: CaseJob,
  { partition, signal }: { partition: number; signal: AbortSignal },
): Promise<void> {
  const home: Home = { workspace: job.workspace, partition };
  const found = await findCase(deps, job.workspace, job.caseId);
  const known = liveRun(found.record, job.runId, deps.now());
  if (!known || known.delivered) return;
  const result = job.kind === 'module' ? await callModule(deps, found, known, signal) : undefined;
  await step(deps, home, found, (turn) => {
    const run = liveRun(turn.record, job.runId, turn.now);
    // A worker that has used its token has the COMMAND, whatever it answered to the delivery.
    if (!run || run.delivered) return;
    if (result) finishModule(turn, run, result);
    else if (job.kind === 'undeliverable')
      endRun(turn, GATEWAY, run, { outcome: job.kind, reason: job.reason });
    else {
      markDelivered(turn, run);
      logChange(turn, GATEWAY, 'command_delivered', { binding: run.binding, runId: run.id });
    }
  });
}

async function callModule(
  deps: TurnDeps & { runModule: RunModule },
  { definition, context }: Found,
  run: Run,
  signal: AbortSignal,
): Promise<ModuleResult> {
  const { worker, inputSchema } = bindingOf(definition, run);
  if (!('module' in worker)) return { fault: 'its worker is not a module' };
  const input = project(inputSchema, parseJson(context) as JsonObject);
  if ('fault' in input) return { fault: `the context does not fit its inputSchema: ${input.fault}` };
  const ms = Math.min(MODULE_MS_MAX, run.expiresAt - deps.now());
  return deps.runModule(worker.module, stringifyJson(input.value), { ms, signal });
}

function finishModule(turn: Turn, run: Run, result: ModuleResult): void {
  const actor = { by: identityOf(run, bindingOf(turn.definition, run)) };
  if ('fault' in result) return endRun(turn, actor, run, { outcome: 'failure', reason: result.fault });
  try {
    complete(turn, actor, run, { outcome: 'success', output: bodyOf(AnObject, result.output) });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    endRun(turn, actor, run, { outcome: 'failure', reason: `its output was refused: ${error.message}` });
  }
}
