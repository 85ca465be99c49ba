import { z } from 'zod';
import { CasesQuery, EventsQuery, ReasonBody } from '#libs/casework';
import {
  CASE_GRANTS,
  CASE_INTENTS,
  CASE_STATES,
  type CaseDetail,
  type CaseSummary,
  idSchema,
  type PlanItem,
  type RunView,
  WORKER_OUTCOMES,
} from '#libs/contracts';
import { named, type Operations, shapeOf, text, time, whole } from './operation.js';

const outcome = z.enum([...WORKER_OUTCOMES, 'undeliverable', 'cancelled']).optional();

const summary = {
  id: text,
  definition: text,
  snapshotVersion: whole,
  state: z.enum(CASE_STATES),
  scope: z.record(text, z.unknown()),
  openedBy: text,
  openedAt: time,
  closedAt: time.optional(),
  parentId: text.optional(),
};
const Case = named('Case', shapeOf<CaseSummary>(summary));
const Event = named(
  'CaseEvent',
  z.looseObject({ sequence: whole, at: time, type: text, by: text, intent: z.enum(CASE_INTENTS).optional() }),
);
const Run = named(
  'Run',
  shapeOf<RunView>({
    id: idSchema('key'),
    binding: text,
    worker: text,
    grants: z.array(z.enum(CASE_GRANTS)),
    startedAt: time,
    deadline: time,
    expiresAt: time,
    endedAt: time.optional(),
    outcome,
    reason: text.optional(),
  }),
);
const Item = shapeOf<PlanItem>({
  binding: text,
  capability: text,
  start: z.union([z.enum(['case', 'request']), z.object({ signal: text })]),
  state: z.enum(['waiting', 'active', 'ended', 'skipped']),
  outcome,
  runs: z.array(Run),
});
const Detail = shapeOf<CaseDetail>({
  ...summary,
  planItems: z.array(Item),
  credentials: z.array(Run),
  subCases: z.array(Case),
  timeline: z.array(Event),
  nextAfter: whole.optional(),
});

export const CASES: Operations = {
  'GET /cases': {
    id: 'listCases',
    summary: 'List cases, newest first',
    query: CasesQuery,
    answer: z.object({ cases: z.array(Case), nextBefore: text.optional() }),
  },
  'GET /cases/{id}': {
    id: 'getCase',
    summary: 'Read a case, with its live credentials and first events',
    answer: named('CaseDetail', Detail),
  },
  'GET /cases/{id}/events': {
    id: 'listCaseEvents',
    summary: "List a case's events, oldest first",
    query: EventsQuery,
    answer: z.object({ events: z.array(Event), nextAfter: whole.optional() }),
  },
  'POST /cases/{id}/cancel': {
    id: 'cancelCase',
    summary: 'Cancel a case and its sub-cases',
    body: ReasonBody,
    answer: Case,
  },
};
