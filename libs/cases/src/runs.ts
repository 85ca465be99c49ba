import { project } from '#libs/arguments';
import { hashKey, mintWorkerToken } from '#libs/auth';
import {
  type Binding,
  newId,
  newWorkerName,
  Refusal,
  type Run,
  type RunOutcome,
  WORKER_TOKEN_LIFETIME_MS_MAX,
} from '#libs/contracts';
import { type JsonObject, parseJson } from '#libs/json';
import { boundedText, mergePatch } from './context.js';
import { grantsOfIntents } from './grants.js';
import { CONTEXT_BYTES_MAX, REASON_LENGTH_MAX, RUNS_MAX } from './limits.js';
import {
  type Actor,
  bindingOf,
  GATEWAY,
  logChange,
  logEntry,
  mustTakeChanges,
  timeOf,
  type Turn,
} from './turn.js';

export interface Ending {
  outcome: RunOutcome;
  reason?: string;
}

export function identityOf({ holder }: Run, { worker }: Binding): string {
  return 'module' in worker ? `module:${worker.module}` : `agent:${holder?.name ?? ''}`;
}

export function isRunning({ record }: Turn, { name }: Binding): boolean {
  return record.runs.some((run) => run.binding === name && !run.ended);
}

function expiryOf(now: number, deadlineAt: number): number {
  return Math.min(deadlineAt, now + WORKER_TOKEN_LIFETIME_MS_MAX);
}

/** Starts a run. One whose input does not fit ends at once, and its token never leaves. */
export function dispatch(turn: Turn, actor: Actor, binding: Binding): Run {
  const { record, now } = turn;
  if (record.runs.length >= RUNS_MAX)
    throw new Refusal('conflict', `The bindings of one case can start ${RUNS_MAX} times, and no more.`);
  const deadlineAt = now + binding.deadlineMs;
  const run: Run = {
    id: newId('key'),
    binding: binding.name,
    grants: grantsOfIntents(binding.intents),
    startedAt: now,
    deadlineAt,
    expiresAt: expiryOf(now, deadlineAt),
  };
  let token: string | undefined;
  if ('url' in binding.worker) {
    token = mintWorkerToken();
    run.holder = { name: binding.worker.serviceAccount ?? newWorkerName(record.id), hash: hashKey(token) };
  }
  record.runs.push(run);
  turn.touched.add(run);
  logEntry(turn, actor, {
    action: 'binding_dispatched',
    binding: binding.name,
    runId: run.id,
    worker: identityOf(run, binding),
    intents: binding.intents,
    expiresAt: timeOf(run.expiresAt),
  });
  const input = project(binding.inputSchema, parseJson(turn.context) as JsonObject);
  if ('value' in input) turn.started.push({ run, binding, token, input: input.value });
  else {
    const reason = `the context does not fit its inputSchema: ${input.fault}`;
    endRun(turn, GATEWAY, run, { outcome: 'failure', reason });
  }
  return run;
}

export function endRun(turn: Turn, actor: Actor, run: Run, { outcome, reason: said }: Ending): void {
  const reason = said?.slice(0, REASON_LENGTH_MAX).toWellFormed();
  run.ended = { at: turn.now, outcome, reason };
  turn.touched.add(run);
  logEntry(
    turn,
    actor,
    { action: 'binding_ended', binding: run.binding, runId: run.id, outcome },
    { reason },
  );
}

/** Every turn begins with this, so no step sees a run that is past its time. */
export function expireDue(turn: Turn): void {
  for (const run of turn.record.runs) {
    if (run.ended || run.expiresAt > turn.now) continue;
    const reason = run.expiresAt < run.deadlineAt ? 'its token was not renewed' : 'its deadline passed';
    endRun(turn, GATEWAY, run, { outcome: 'expiry', reason });
  }
}

export function renew(turn: Turn, actor: Actor, run: Run): void {
  const expiresAt = expiryOf(turn.now, run.deadlineAt);
  // A worker that renews in a loop would otherwise fill the log and the ledger.
  const isWorthIt = expiresAt === run.deadlineAt || expiresAt - run.expiresAt >= 60_000;
  if (expiresAt <= run.expiresAt || !isWorthIt) return;
  run.expiresAt = expiresAt;
  turn.touched.add(run);
  const { binding, id: runId } = run;
  logEntry(turn, actor, { action: 'binding_renewed', binding, runId, expiresAt: timeOf(expiresAt) });
}

export function markDelivered(turn: Turn, run: Run): void {
  if (run.delivered) return;
  run.delivered = true;
  turn.touched.add(run);
}

const NAMED_MEMBERS_MAX = 20;

export function writeContext(turn: Turn, actor: Actor, patch: JsonObject): void {
  mustTakeChanges(turn);
  turn.context = boundedText('context', mergePatch(parseJson(turn.context), patch), CONTEXT_BYTES_MAX);
  const members = Object.keys(patch)
    .slice(0, NAMED_MEMBERS_MAX)
    .map((name) => name.slice(0, 64));
  logChange(turn, actor, 'context_written', { members, version: ++turn.record.contextVersion });
}

/** Ends a run on its worker's word, and keeps what its `outputSchema` admits. A refusal changes nothing. */
export function complete(turn: Turn, actor: Actor, run: Run, said: Ending & { output?: JsonObject }): void {
  const { outputSchema } = bindingOf(turn.definition, run);
  if (said.output ?? said.outcome === 'success') {
    const kept = project(outputSchema, said.output ?? {});
    if ('fault' in kept)
      throw new Refusal('invalid_request', `The output does not fit its outputSchema: ${kept.fault}.`);
    if (Object.keys(kept.value).length > 0) writeContext(turn, actor, kept.value);
  }
  endRun(turn, actor, run, said);
}
