import { z } from 'zod';
import { ApprovalDecision } from './approval-decision.js';
import { ApprovalLink, ApprovalRequest } from './approval.js';
import { Change } from './changes.js';
import { ErrorBody } from './errors.js';
import { idSchema, Name } from './ids.js';
import { ErrandPurpose } from './jobs.js';
import { Env } from './keys.js';
import { Outcome, ReceiptSummary } from './receipt.js';
import { SignedIn } from './sign-in.js';
import { Step } from './steps.js';
import { DroppedUsage } from './usage.js';
import { Tier, Trust } from './trust.js';
import { CaseMark, Work } from './work.js';

// Messages change only by addition. Every object is loose, so that a field from a newer replica
// passes through an older one. Times are milliseconds since the epoch.

export const STREAMS = [
  'calls',
  'permits',
  'outcomes',
  'queries',
  'inbound',
  'usage',
  'model-calls',
  'settlements',
  'vault',
  'grants',
] as const;
export type StreamName = (typeof STREAMS)[number];

const head = { v: z.literal(1), traceparent: z.string().optional() };

/** A tool call as edge took it in. Each later message about the call carries these fields on. */
const call = {
  ...head,
  receiptId: idSchema('rcpt'),
  requestId: z.string(),
  workspace: Name,
  agent: Name,
  keyId: idSchema('key'),
  keyEnv: Env,
  keyExpiresAt: z.int().optional(),
  signedIn: SignedIn.optional(),
  work: Work.optional(),
  /** As the caller named it. */
  tool: z.string(),
  /** JSON text, so that numbers keep their digits. */
  arguments: z.string(),
  /** SHA-256 of the idempotency key. */
  idempotencyDigest: z.string().optional(),
  replyTo: idSchema('rep'),
  /** The caller listens for progress. */
  wantsProgress: z.boolean().optional(),
  receivedAt: z.int(),
};
export type Call = z.infer<z.ZodObject<typeof call>>;

const decision = {
  snapshotVersion: z.int(),
  policies: z.array(z.string()),
  decidedAt: z.int(),
  /** Those that the call spent, or the one that it waits for or was rejected by. */
  approvals: z.array(ApprovalLink).optional(),
  /** What was added to running totals, to be given back if the call has no effect. */
  reserved: z
    .array(z.looseObject({ counter: z.string(), amount: z.int(), until: z.int().optional() }))
    .optional(),
  /** What the call's claim binds, where it took one. */
  fingerprint: z.string().optional(),
  /** What the budgets hold for the call, to be charged if it is sent. */
  priceMicroUsd: z.int().optional(),
  /** Stands in for an idempotency key. */
  dedupe: z.looseObject({ by: z.string(), digest: z.string(), windowMs: z.int() }).optional(),
};
const ResolvedTool = z.looseObject({
  id: z.string(),
  tier: Tier,
  readOnly: z.boolean(),
  destructive: z.boolean(),
  /** Receipts has more to do once the call has ended: it has an effect to check, or could be resent. */
  watched: z.boolean().optional(),
});

export const Decision = z.looseObject({ ...decision, tool: ResolvedTool.optional() });
export type Decision = z.infer<typeof Decision>;

export const Allowance = z.looseObject({ ...decision, tool: ResolvedTool });
export type Allowance = z.infer<typeof Allowance>;

/** A vendor's response body. `json` is JSON text, checked to be such. */
export const Result = z.looseObject({
  encoding: z.enum(['json', 'text', 'base64']),
  mediaType: z.string().optional(),
  body: z.string(),
});
export type Result = z.infer<typeof Result>;

/** The media type of a `json` result that is a remote server's whole `tools/call` result, to be passed on as it is. */
export const MCP_RESULT = 'application/vnd.counterfoil.mcp-result+json';

export const Ending = z.looseObject({
  outcome: Outcome,
  trust: Trust,
  error: ErrorBody.optional(),
  result: Result.optional(),
  /** The vendor's body could not be read, and `result` is the gateway's own account. */
  bodyLost: z.boolean().optional(),
  /** Where an overlay has narrowed `result`: what the tool's effect reads. */
  judged: Result.optional(),
  schemaMismatch: z.string().optional(),
  tries: z.int().optional(),
  redirects: z.int().optional(),
  steps: z.array(Step).optional(),
  vendorStatus: z.int().optional(),
  vendorRequestId: z.string().optional(),
  sentAt: z.int().optional(),
  endedAt: z.int(),
});
export type Ending = z.infer<typeof Ending>;

export const CallMessage = z.looseObject({ ...call, kind: z.literal('tool_call') });
export type CallMessage = z.infer<typeof CallMessage>;

export const PermitMessage = z.looseObject({ ...call, kind: z.literal('tool_permit'), decision: Allowance });
export type PermitMessage = z.infer<typeof PermitMessage>;

export const OutcomeMessage = z.discriminatedUnion('kind', [
  z.looseObject({ ...call, kind: z.literal('intent'), decision: Allowance }),
  z.looseObject({
    ...call,
    kind: z.literal('outcome'),
    decision: Decision.optional(),
    ending: Ending,
    /** On the one held call that made the request. */
    approvalRequest: ApprovalRequest.optional(),
    approvalFingerprint: z.string().optional(),
  }),
  z.looseObject({ ...call, kind: z.literal('late_answer'), decision: Decision.optional(), ending: Ending }),
  z.looseObject({
    ...head,
    kind: z.literal('errand_done'),
    workspace: Name,
    receiptId: idSchema('rcpt'),
    purpose: ErrandPurpose,
    round: z.int(),
    at: z.int(),
    answer: z
      .looseObject({
        status: z.int(),
        requestId: z.string().optional(),
        ...Ending.pick({ result: true, judged: true, schemaMismatch: true }).shape,
      })
      .optional(),
    retryAfterMs: z.int().optional(),
    /** Why there is no answer, or only part of one. */
    fault: z.string().optional(),
  }),
  /** A webhook whose signature dispatch has checked. */
  z.looseObject({
    ...head,
    kind: z.literal('vendor_event'),
    workspace: Name,
    connection: Name,
    /** The same for each delivery of one event, and taken only from what was signed. */
    eventId: z.string(),
    /** When the vendor says that it happened, if it signed that. */
    occurredAt: z.int().optional(),
    receivedAt: z.int(),
    /** JSON text. A form is given as an object. */
    body: z.string(),
  }),
  z.looseObject({ ...call, kind: z.literal('replay'), decision: Allowance, replayOf: idSchema('rcpt') }),
  /** The decision numbered `ordinal` on a held call's request, and the `state` that it left that in. */
  z.looseObject({
    ...head,
    kind: z.literal('approval'),
    workspace: Name,
    receiptId: idSchema('rcpt'),
    /** Whose quota the request counts against. */
    agent: Name,
    ordinal: z.int(),
    decided: ApprovalDecision,
    state: z.enum(['pending', 'approved', 'rejected']),
  }),
  z.looseObject({
    ...head,
    kind: z.literal('change'),
    changeId: idSchema('chg'),
    workspace: Name,
    by: z.string(),
    at: z.int(),
    change: Change,
  }),
]);
export type OutcomeMessage = z.infer<typeof OutcomeMessage>;
export type OutcomeOf<K extends OutcomeMessage['kind']> = Extract<OutcomeMessage, { kind: K }>;

/** What the caller gets. With `error`, `result` is the vendor's own account of the failure. */
export const ReplyMessage = z.looseObject({
  ...head,
  receipt: ReceiptSummary.loose(),
  result: Result.optional(),
  error: ErrorBody.optional(),
  replayed: z.boolean().optional(),
  /** The receipt's own. */
  statement: z.string().optional(),
  /** Set beside `statement` for a call that is not a read. */
  wrote: z.boolean().optional(),
});
export type ReplyMessage = z.infer<typeof ReplyMessage>;

/** A question for receipts, which alone can sign or decrypt. */
export const QueryMessage = z.discriminatedUnion('kind', [
  z.looseObject({ ...head, kind: z.literal('receipt'), workspace: Name, receiptId: idSchema('rcpt') }),
  z.looseObject({ ...head, kind: z.literal('arguments'), workspace: Name, receiptId: idSchema('rcpt') }),
  z.looseObject({ ...head, kind: z.literal('ledger_head'), workspace: Name }),
  z.looseObject({
    ...head,
    kind: z.literal('erase'),
    workspace: Name,
    receiptId: idSchema('rcpt'),
    by: z.string(),
    reason: z.string().optional(),
  }),
  z.looseObject({
    ...head,
    kind: z.literal('resolve'),
    workspace: Name,
    receiptId: idSchema('rcpt'),
    outcome: Outcome.extract(['succeeded', 'failed']),
    by: z.string(),
    reason: z.string(),
  }),
  z.looseObject({
    ...head,
    kind: z.literal('rotate_key'),
    workspace: Name,
    by: z.string(),
    lost: z.boolean(),
  }),
]);
export type QueryMessage = z.infer<typeof QueryMessage>;

export const UsageEvent = z.looseObject({
  kind: z.literal('tool'),
  traceparent: head.traceparent,
  workspace: Name,
  /** For a worker's call, its case's opener. */
  agent: Name,
  ...CaseMark.shape,
  name: z.string(),
  outcome: Outcome,
  at: z.int(),
  durationMs: z.int(),
});
export type UsageEvent = z.infer<typeof UsageEvent>;

export const UsageMessage = z.looseObject({
  ...head,
  events: z.array(UsageEvent),
  dropped: z.array(DroppedUsage).optional(),
});
export type UsageMessage = z.infer<typeof UsageMessage>;

/** The ending of a call that the gateway stopped, or lost sight of, with no answer from the vendor. */
export function endingWithout(outcome: 'denied' | 'held' | 'not_sent' | 'unknown', error: ErrorBody): Ending {
  return { outcome, trust: 'gateway_observed', error, endedAt: Date.now() };
}
