import assert from 'node:assert/strict';
import {
  type Binding,
  type CaseChange,
  type CaseDefinition,
  type CaseEvent,
  type CaseIntent,
  type CaseRecord,
  type Id,
  Refusal,
  type Run,
} from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { CHANGES_MAX } from './limits.js';

export interface Actor {
  by: string;
  intent?: CaseIntent;
  /** A worker's own run. */
  runId?: Id<'key'>;
}

export const GATEWAY: Actor = { by: 'gateway' };

/** A run that began in this turn. Its token exists nowhere else. */
export interface Started {
  run: Run;
  binding: Binding;
  token?: string;
  input: JsonObject;
}

/** One step in the life of a case: the case, which the step changes in place, and all that follows from it. */
export interface Turn {
  readonly record: CaseRecord;
  readonly definition: CaseDefinition;
  /** JSON text. */
  context: string;
  readonly now: number;
  readonly events: CaseEvent[];
  readonly changes: { by: string; change: CaseChange }[];
  readonly started: Started[];
  /** The runs that began, ended, or changed in any other way. */
  readonly touched: Set<Run>;
  /** JSON text for the work items that got some. */
  readonly itemTexts: { id: number; data?: string; result?: string }[];
}

export function beginTurn(from: Pick<Turn, 'record' | 'definition' | 'context' | 'now'>): Turn {
  const { record, definition, context, now } = from;
  const nothing = { events: [], changes: [], started: [], touched: new Set<Run>(), itemTexts: [] };
  return { record, definition, context, now, ...nothing };
}

export function timeOf(ms: number): string {
  return new Date(ms).toISOString();
}

export function bindingOf({ bindings }: CaseDefinition, run: Run): Binding {
  return bindings.find(({ name }) => name === run.binding) ?? assert.fail('a run has no binding');
}

export function isLive(run: Run, now: number): boolean {
  return !run.ended && run.expiresAt > now;
}

export function liveRun(record: CaseRecord, id: string | undefined, now: number): Run | undefined {
  return record.runs.find((run) => run.id === id && isLive(run, now));
}

function append({ record, events, now }: Turn, { by, intent }: Actor, type: string, details: object): void {
  events.push({ sequence: ++record.events, at: timeOf(now), type, by, intent, ...details });
}

export function logChange(turn: Turn, actor: Actor, type: string, details: object = {}): void {
  turn.record.changes++;
  turn.record.reads = [];
  append(turn, actor, type, details);
}

type Unaddressed<C> = C extends CaseChange ? { [K in keyof C as Exclude<K, 'caseId'>]: C[K] } : never;

/** Logs a change that the ledger keeps too. `more` is for the case's own log alone. */
export function logEntry(turn: Turn, actor: Actor, entry: Unaddressed<CaseChange>, more: object = {}): void {
  const { action, ...details } = entry;
  logChange(turn, actor, action, { ...details, ...more });
  turn.changes.push({ by: actor.by, change: { ...entry, caseId: turn.record.id, intent: actor.intent } });
}

const READS_KEPT_MAX = 64;

/** A read that repeats one since the last change is not logged again, so polling fills nothing. */
export function isNewRead({ reads }: CaseRecord, { by, intent = 'read-context' }: Actor): boolean {
  return !reads.includes(`${intent} ${by}`);
}

export function logRead(turn: Turn, actor: Actor): void {
  const { record } = turn;
  if (!isNewRead(record, actor) || record.events - record.changes >= CHANGES_MAX) return;
  record.reads = [...record.reads, `${actor.intent ?? 'read-context'} ${actor.by}`].slice(-READS_KEPT_MAX);
  append(turn, actor, 'read', {});
}

/** For any change that does not end something. */
export function mustTakeChanges({ record }: Turn): void {
  if (record.state !== 'open') throw new Refusal('conflict', `This case is ${record.state}.`);
  if (record.changes >= CHANGES_MAX)
    throw new Refusal('conflict', `This case has had ${CHANGES_MAX} changes, and can only be ended.`);
}
