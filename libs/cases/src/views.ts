import {
  bylineOf,
  type CaseDefinition,
  type CaseRecord,
  type CaseSummary,
  type PlanItem,
  type Run,
  type RunView,
  type WorkerRecord,
} from '#libs/contracts';
import { RawJson, stringifyJson } from '#libs/json';
import { identityOf } from './runs.js';
import { bindingOf, type Started, timeOf } from './turn.js';

/** A case, with the definition that it opened with. */
export interface Defined {
  record: CaseRecord;
  definition: CaseDefinition;
}

/** Write it with `stringifyJson`, which keeps the digits of its scope. */
export function summaryOf(record: CaseRecord): CaseSummary {
  const { id, definition, snapshotVersion, state, opener, closedAt } = record;
  return {
    id,
    definition,
    snapshotVersion,
    state,
    scope: new RawJson(record.scope),
    openedBy: opener.signedIn ? bylineOf(opener.signedIn) : `agent:${opener.agent ?? ''}`,
    openedAt: timeOf(record.openedAt),
    closedAt: closedAt === undefined ? undefined : timeOf(closedAt),
    parentId: record.ancestors.at(-1),
  };
}

export function runViewOf(definition: CaseDefinition, run: Run): RunView {
  const { id, binding, grants, ended } = run;
  return {
    id,
    binding,
    worker: identityOf(run, bindingOf(definition, run)),
    grants,
    startedAt: timeOf(run.startedAt),
    deadline: timeOf(run.deadlineAt),
    expiresAt: timeOf(run.expiresAt),
    ...(ended && { endedAt: timeOf(ended.at), outcome: ended.outcome, reason: ended.reason }),
  };
}

export function planItemsOf({ record, definition }: Defined): PlanItem[] {
  return definition.bindings.map(({ name, capability, start }) => {
    const runs = record.runs.filter((run) => run.binding === name);
    const last = runs.at(-1);
    const idle = record.state === 'open' ? 'waiting' : 'skipped';
    return {
      binding: name,
      capability,
      start,
      state: last ? (last.ended ? 'ended' : 'active') : idle,
      outcome: last?.ended?.outcome,
      runs: runs.map((run) => runViewOf(definition, run)),
    };
  });
}

/** What Redis holds of a run's token. A module has none. */
export function workerRecordOf(
  { record, definition }: Defined,
  partition: number,
  run: Run,
): WorkerRecord | undefined {
  if (!run.holder) return undefined;
  const { id: caseId, workspace, env, scope, opener } = record;
  const { name: binding, tools, models, budgetMicroUsd } = bindingOf(definition, run);
  return {
    format: 1,
    id: run.id,
    workspace,
    partition,
    agent: run.holder.name,
    env,
    revoked: run.ended !== undefined,
    expiresAt: run.expiresAt,
    work: { caseId, definition: definition.name, binding, scope, opener, tools, models, budgetMicroUsd },
  };
}

/** The body of a COMMAND. It holds the token. */
export function commandOf(record: CaseRecord, started: Started, gatewayUrl: string): string {
  const { run, binding, token, input } = started;
  return stringifyJson({
    v: 1,
    type: 'COMMAND',
    id: run.id,
    workspace: record.workspace,
    caseId: record.id,
    definition: record.definition,
    binding: binding.name,
    capability: binding.capability,
    worker: identityOf(run, binding),
    credential: token,
    intents: binding.intents,
    scope: new RawJson(record.scope),
    input: binding.inputSchema && input,
    gatewayUrl,
    expiresAt: timeOf(run.expiresAt),
    deadline: timeOf(run.deadlineAt),
  });
}
