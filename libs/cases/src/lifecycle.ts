import {
  type CaseDefinition,
  type CaseRecord,
  type CaseState,
  newCaseId,
  Refusal,
  type Run,
  SCOPE_BYTES_MAX,
  type ScopeType,
} from '#libs/contracts';
import { ExactNumber, type Json, type JsonObject, RawJson } from '#libs/json';
import { boundedText } from './context.js';
import { CONTEXT_BYTES_MAX, DATA_BYTES_MAX } from './limits.js';
import { dispatch, endRun, isRunning } from './runs.js';
import { type Actor, beginTurn, logChange, logEntry, mustTakeChanges, type Turn } from './turn.js';

export interface Opening extends Pick<
  CaseRecord,
  'workspace' | 'env' | 'snapshotVersion' | 'opener' | 'ancestors'
> {
  definition: CaseDefinition;
  scope: JsonObject;
  context: JsonObject;
  now: number;
}

const isNumber = (value?: Json): boolean => typeof value === 'number' || value instanceof ExactNumber;

const FITS: Record<ScopeType, (value?: Json) => boolean> = {
  string: (value) => typeof value === 'string',
  boolean: (value) => typeof value === 'boolean',
  number: isNumber,
  integer: (value) => (value instanceof ExactNumber ? /^-?\d+$/.test(value.text) : Number.isInteger(value)),
};

/** A new case, with the bindings that start with it. */
export function openCase(actor: Actor, { definition, scope, context, now, ...facts }: Opening): Turn {
  for (const [name, type] of Object.entries(definition.scope ?? {})) {
    if (!FITS[type](scope[name]))
      throw new Refusal('invalid_request', `A ${definition.name} case needs scope.${name}, of type ${type}.`);
  }
  const record: CaseRecord = {
    format: 1,
    id: newCaseId(),
    ...facts,
    definition: definition.name,
    scope: boundedText('scope', scope, SCOPE_BYTES_MAX),
    descendants: 0,
    state: 'open',
    openedAt: now,
    contextVersion: 1,
    runs: [],
    workItems: [],
    events: 0,
    changes: 0,
    reads: [],
  };
  const text = boundedText('context', context, CONTEXT_BYTES_MAX);
  const turn = beginTurn({ record, definition, now, context: text });
  logEntry(turn, actor, {
    action: 'case_opened',
    definition: definition.name,
    snapshotVersion: facts.snapshotVersion,
    parentId: facts.ancestors.at(-1),
  });
  for (const binding of definition.bindings) if (binding.start === 'case') dispatch(turn, actor, binding);
  return turn;
}

/** Starts each binding that waits for this signal, unless it is running. */
export function signal(turn: Turn, actor: Actor, name: string, data?: Json): Run[] {
  mustTakeChanges(turn);
  const text =
    data === undefined ? undefined : new RawJson(boundedText("signal's data", data, DATA_BYTES_MAX));
  logChange(turn, actor, 'signalled', { signal: name, data: text });
  return turn.definition.bindings
    .filter(({ start }) => typeof start === 'object' && start.signal === name)
    .filter((binding) => !isRunning(turn, binding))
    .map((binding) => dispatch(turn, actor, binding));
}

export function startBinding(turn: Turn, actor: Actor, name: string): Run {
  const { bindings } = turn.definition;
  const binding = bindings.find((each) => each.name === name);
  if (!binding) {
    const known = bindings.map((each) => each.name).join(', ') || 'none';
    throw new Refusal('not_found', `This case has no such binding. It has: ${known}.`);
  }
  mustTakeChanges(turn);
  if (isRunning(turn, binding)) throw new Refusal('conflict', `Binding ${name} is running already.`);
  return dispatch(turn, actor, binding);
}

export interface Closing {
  state: Exclude<CaseState, 'open'>;
  reason?: string;
}

/** Ends every run that is left. Doing it again changes nothing. */
export function closeCase(turn: Turn, actor: Actor, { state, reason }: Closing): void {
  const { record } = turn;
  if (record.state === state) return;
  if (record.state !== 'open') throw new Refusal('conflict', `This case is ${record.state}.`);
  for (const run of record.runs) {
    if (!run.ended) endRun(turn, actor, run, { outcome: 'cancelled', reason: `the case was ${state}` });
  }
  record.state = state;
  record.closedAt = turn.now;
  logEntry(turn, actor, { action: 'case_closed', state }, { reason });
}
