import {
  type Call,
  type CallEntry,
  type CallFacts,
  caseMarkOf,
  claimWindowMs,
  type Decision,
  type Ending,
  type EndingFacts,
  entryIdOf,
  holdingsOf,
  merged,
  type OutcomeMessage,
  type OutcomeOf,
  reachedSending,
} from '#libs/contracts';
import { type Addition, approvalWriteOf } from '#libs/sql';
import { traceIdOf } from '#libs/tracing';
import { objectIdIn } from './object-id.js';
import type { Place, Strongbox } from './strongbox.js';

// A claim's window starts a little after its result is stored.
const RESULT_OUTLIVES_CLAIM_MS = 60 * 60_000;

export type KeptEnding = Pick<Ending, 'outcome' | 'result' | 'error'>;

/** The ledger entry for a message, and what is kept beside it. */
export function additionOf(
  message: Exclude<OutcomeMessage, { kind: 'errand_done' | 'vendor_event' }>,
  strongbox: Strongbox,
): Addition {
  switch (message.kind) {
    case 'intent': {
      const { digest, sealed } = strongbox.sealArguments(message, message.arguments);
      return {
        entry: merged(headOf(message, 'intent'), callFactsOf(message, message.decision, digest)),
        sealedArguments: sealed,
        alongside: approvalWriteOf(message),
        holdings: holdingsOf(message, Date.now()),
      };
    }
    case 'outcome': {
      const request = message.approvalRequest;
      const { digest, sealed } = strongbox.sealArguments(message, message.arguments);
      return {
        entry: {
          requested: request && { rules: request.rules, expiresAt: timeOf(request.expiresAt) },
          ...headOf(message, 'outcome'),
          ...callFactsOf(message, message.decision, digest),
          ...endingFactsOf(message.ending),
        },
        sealedArguments: sealed,
        alongside: approvalWriteOf(message),
        holdings: holdingsOf(message, Date.now()),
        sealedResult: resultToKeep(message, strongbox),
        vendorObjectId: message.decision?.tool?.readOnly ? undefined : objectIdIn(message.ending),
      };
    }
    case 'late_answer':
      return {
        entry: { ...headOf(message, 'late_answer'), ...endingFactsOf(message.ending) },
        sealedResult: resultToKeep(message, strongbox),
        vendorObjectId: objectIdIn(message.ending),
      };
    case 'replay': {
      const { receiptId: callId, replayOf: receiptId, keyId, signedIn, requestId, decision } = message;
      return {
        entry: {
          ...headOf(message, 'replay'),
          receiptId,
          callId,
          keyId,
          signedIn,
          requestId,
          snapshotVersion: decision.snapshotVersion,
          receivedAt: timeOf(message.receivedAt),
        },
      };
    }
    case 'approval': {
      const { workspace, receiptId, ordinal, decided } = message;
      const entryId = entryIdOf(receiptId, 'approval', String(ordinal));
      return { entry: { format: 1, entryId, kind: 'approval', workspace, receiptId, ...decided } };
    }
    case 'change': {
      const { changeId: entryId, workspace, by, change } = message;
      return { entry: { format: 1, entryId, kind: 'change', workspace, by, at: timeOf(message.at), change } };
    }
  }
}

function headOf<K extends CallEntry['kind']>({ receiptId, workspace }: Call, kind: K) {
  return { format: 1, entryId: entryIdOf(receiptId, kind), kind, workspace, receiptId } as const;
}

function callFactsOf(call: Call, decision: Decision | undefined, argumentsDigest: string): CallFacts {
  return {
    agent: call.agent,
    openedBy: call.work?.opener.agent,
    keyId: call.keyId,
    signedIn: call.signedIn,
    requestId: call.requestId,
    traceId: traceIdOf(call.traceparent),
    tool: decision?.tool?.id ?? call.tool,
    tier: decision?.tool?.tier,
    snapshotVersion: decision?.snapshotVersion,
    policies: decision?.policies ?? [],
    approvals: decision?.approvals,
    argumentsDigest,
    receivedAt: timeOf(call.receivedAt),
    decidedAt: decision && timeOf(decision.decidedAt),
    ...caseMarkOf(call),
  };
}

function endingFactsOf({
  outcome,
  trust,
  error,
  vendorStatus,
  vendorRequestId,
  schemaMismatch,
  tries,
  redirects,
  steps,
  sentAt,
  endedAt,
}: Ending): EndingFacts {
  return {
    outcome,
    trust,
    errorCode: error?.code,
    vendorStatus,
    vendorRequestId,
    schemaMismatch,
    tries,
    redirects,
    steps,
    sentAt: sentAt === undefined ? undefined : timeOf(sentAt),
    endedAt: timeOf(endedAt),
  };
}

function resultToKeep(
  call: OutcomeOf<'outcome' | 'late_answer'>,
  strongbox: Strongbox,
): Addition['sealedResult'] {
  if (!(call.idempotencyDigest ?? call.decision?.dedupe) || !reachedSending(call.ending.outcome))
    return undefined;
  return keptResultOf(call, call.ending, strongbox, claimWindowMs(call.decision));
}

export function keptResultOf(
  place: Place,
  { outcome, result, error }: KeptEnding,
  strongbox: Strongbox,
  windowMs: number,
): Addition['sealedResult'] {
  return {
    sealed: strongbox.seal('result', place, JSON.stringify({ outcome, result, error })),
    expiresAt: Date.now() + windowMs + RESULT_OUTLIVES_CLAIM_MS,
  };
}

export function timeOf(ms: number): string {
  return new Date(ms).toISOString();
}
