import { z } from 'zod';
import { idSchema, Name } from './ids.js';
import { KeyRecord } from './keys.js';
import { CaseId } from './work.js';

export const CASE_BODY_BYTES_MAX = 512 * 1024;

/** Edge's routes under `/v1/cases`, by the operation that control knows each as. */
export const CASE_ROUTES = {
  open: ['POST', ''],
  show: ['GET', '/:id'],
  readContext: ['GET', '/:id/context'],
  writeContext: ['PATCH', '/:id/context'],
  readEvents: ['GET', '/:id/events'],
  readPlanItems: ['GET', '/:id/plan-items'],
  signal: ['POST', '/:id/signals'],
  readSubCases: ['GET', '/:id/sub-cases'],
  spawn: ['POST', '/:id/sub-cases'],
  readWorkItems: ['GET', '/:id/work-items'],
  addWorkItem: ['POST', '/:id/work-items'],
  claimWorkItem: ['POST', '/:id/work-items/:item/claim'],
  releaseWorkItem: ['POST', '/:id/work-items/:item/release'],
  completeWorkItem: ['POST', '/:id/work-items/:item/complete'],
  startBinding: ['POST', '/:id/bindings/:item/start'],
  close: ['POST', '/:id/close'],
  cancel: ['POST', '/:id/cancel'],
  complete: ['POST', '/:id/complete'],
  renew: ['POST', '/:id/renew'],
} as const;
export type CaseOperation = keyof typeof CASE_ROUTES;

/** A request on a case route, as edge forwards it to control once it knows the caller. */
export const CaseRequest = z.looseObject({
  v: z.literal(1),
  operation: z.enum(Object.keys(CASE_ROUTES) as CaseOperation[]),
  caller: KeyRecord,
  /** Where workers reach the gateway. No caller chooses it. */
  gatewayUrl: z.string(),
  caseId: z.string().optional(),
  /** The work item or binding in the path. */
  item: z.string().optional(),
  query: z.record(z.string(), z.unknown()),
  body: z.string(),
  ifMatch: z.string().optional(),
  idempotencyKey: z.string().optional(),
});
export type CaseRequest = z.infer<typeof CaseRequest>;

/** `body` is JSON text. */
export const CaseAnswer = z.object({ status: z.int(), body: z.string(), etag: z.string().optional() });
export type CaseAnswer = z.infer<typeof CaseAnswer>;

const aboutRun = { v: z.literal(1), workspace: Name, caseId: CaseId, runId: idSchema('key') };

/** The name under which COMMANDs are sealed. No secret can have it. */
export const COMMAND_SEAL = 'case:command';

/** A COMMAND for dispatch to deliver. `sealed` holds a `SealedCommand`. */
export const CommandJob = z.looseObject({
  ...aboutRun,
  url: z.string(),
  allowPrivate: z.boolean(),
  sealed: z.string(),
});
export type CommandJob = z.infer<typeof CommandJob>;

/** The body comes last, because a sealed record shows its last four characters. */
export const SealedCommand = z.object({ signingSeed: z.string(), body: z.string() });
export type SealedCommand = z.infer<typeof SealedCommand>;

/** Work for control: a module to run, or dispatch's word on a COMMAND. */
export const CaseJob = z.looseObject({
  ...aboutRun,
  kind: z.enum(['module', 'delivered', 'undeliverable']),
  reason: z.string().optional(),
});
export type CaseJob = z.infer<typeof CaseJob>;

/** For a COMMAND and a `CaseJob` alike: about two minutes in all. */
export const CASE_JOB_RETRY = { attemptsMax: 9, firstWaitMs: 500 };
