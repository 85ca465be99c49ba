import type { CaseGrant, CaseIntent } from './case-definition.js';
import type { Id } from './ids.js';
import type { Env } from './keys.js';
import type { Opener } from './work.js';

export const CASE_STATES = ['open', 'closed', 'cancelled'] as const;
export type CaseState = (typeof CASE_STATES)[number];

/** What a worker may say of its binding. */
export const WORKER_OUTCOMES = ['success', 'failure', 'decline', 'expiry'] as const;
export type RunOutcome = (typeof WORKER_OUTCOMES)[number] | 'undeliverable' | 'cancelled';

/** One dispatch of a binding. Times are milliseconds since the epoch. */
export interface Run {
  /** Also the id of its token. */
  id: Id<'key'>;
  binding: string;
  /** The worker's name, and the hash of its token. A module has neither. */
  holder?: { name: string; hash: string };
  grants: CaseGrant[];
  startedAt: number;
  deadlineAt: number;
  /** When its token and grants lapse, unless they are renewed. */
  expiresAt: number;
  /** Its worker has taken the COMMAND. */
  delivered?: boolean;
  ended?: { at: number; outcome: RunOutcome; reason?: string };
}

export interface WorkItem {
  id: number;
  title: string;
  /** A worker's claim lasts as long as its run. */
  claim?: { by: string; runId?: Id<'key'> };
  done?: boolean;
}

/** A case, less its context, its events and the data of its work items. Stored in SQL as JSON. */
export interface CaseRecord {
  format: 1;
  id: string;
  workspace: string;
  env: Env;
  definition: string;
  /** The snapshot that holds its definition. */
  snapshotVersion: number;
  /** A JSON object as text. It never changes. */
  scope: string;
  opener: Opener;
  /** The cases above it, from the top down. */
  ancestors: string[];
  /** On a case with no ancestors: how many cases are below it. */
  descendants: number;
  state: CaseState;
  openedAt: number;
  closedAt?: number;
  contextVersion: number;
  runs: Run[];
  workItems: WorkItem[];
  /** How many events it has, and how many of them are not reads. */
  events: number;
  changes: number;
  /** The reads that are recorded since the last change. */
  reads: string[];
}

export interface CaseEvent {
  sequence: number;
  at: string;
  type: string;
  /** `agent:NAME`, `module:NAME`, `gateway`, or someone at the admin API. */
  by: string;
  intent?: CaseIntent;
  [detail: string]: unknown;
}

export interface CaseSummary {
  id: string;
  definition: string;
  snapshotVersion: number;
  state: CaseState;
  /** A JSON object. */
  scope: unknown;
  openedBy: string;
  openedAt: string;
  closedAt?: string;
  parentId?: string;
}

export interface RunView {
  id: Id<'key'>;
  binding: string;
  worker: string;
  grants: CaseGrant[];
  startedAt: string;
  deadline: string;
  expiresAt: string;
  endedAt?: string;
  outcome?: RunOutcome;
  reason?: string;
}

/** A binding, and how far it has come. */
export interface PlanItem {
  binding: string;
  capability: string;
  start: 'case' | 'request' | { signal: string };
  state: 'waiting' | 'active' | 'ended' | 'skipped';
  /** Of its last run. */
  outcome?: RunOutcome;
  runs: RunView[];
}

/** A case as the admin API shows it. `timeline` is the first page of its events. */
export interface CaseDetail extends CaseSummary {
  planItems: PlanItem[];
  /** The runs whose tokens are good now. */
  credentials: RunView[];
  subCases: CaseSummary[];
  timeline: CaseEvent[];
  nextAfter?: number;
}
