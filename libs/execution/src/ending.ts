import {
  type Call,
  type Ending,
  endingWithout,
  errorBody,
  type PermitMessage,
  transportTrustOf,
} from '#libs/contracts';
import type { Answer, Exchange } from '#libs/egress';
import { graphqlFaultOf, mismatchOf, viewsOf } from '#libs/responses';
import type { Health } from './carrier.js';
import type { Route } from './request.js';
import { isThrottled } from './retry.js';

type Permitted = Route & { permit: PermitMessage };

/** What an exchange with the vendor proves about the call. */
export function endingOf(call: Permitted, exchange: Exchange, sentAt: number): Ending {
  switch (exchange.kind) {
    case 'not_sent':
      return endingWithout(
        'not_sent',
        errorBody(exchange.code, `The call was not sent: ${exchange.reason}.`),
      );
    case 'unknown':
      return unknownEnding(call.permit, exchange.reason, sentAt);
    case 'answered':
      return {
        trust: transportTrustOf(call.connection.tier),
        vendorStatus: exchange.status,
        vendorRequestId: exchange.requestId,
        redirects: exchange.redirects,
        sentAt,
        endedAt: Date.now(),
        ...verdictOn(call, exchange),
      };
  }
}

export function unknownEnding(permit: PermitMessage, reason: string, sentAt: number | undefined): Ending {
  const { readOnly, tier } = permit.decision.tool;
  const advice = readOnly ? 'It only reads, so it is safe to call again.' : mayHaveHappened(permit);
  const error = errorBody('outcome_unknown', `The call was sent, but ${reason}. ${advice}`, {
    retryable: readOnly,
  });
  return { ...endingWithout('unknown', error), trust: transportTrustOf(tier), sentAt };
}

type Verdict = Pick<Ending, 'outcome' | 'error'> & Success;
type Success = Pick<Ending, 'result' | 'judged' | 'bodyLost' | 'schemaMismatch'>;

function verdictOn(call: Permitted, answer: Answer): Verdict {
  const { permit, tool } = call;
  const { status, result, retryAfterMs } = answer;
  const fault = faultOf(call, answer);
  if (!fault) return { outcome: 'succeeded', ...successOf(call, answer) };

  const said = `The vendor answered ${status}${fault.cause}.`;
  const shown = result && tool.response ? viewsOf(tool.response, result, isSuccess(answer)).shown() : result;
  if (!tool.readOnly && fault.mayHaveRun) {
    const error = errorBody('vendor_error', `${said} ${mayHaveHappened(permit)}`, { vendorStatus: status });
    return { outcome: 'unknown', error, result: shown };
  }
  // Under an idempotency key, calling again would only replay this answer.
  const isPassing = answer.renewed ?? answer.shouldRetry ?? (isTransient(status) || isThrottled(answer));
  const retryable = isPassing && permit.idempotencyDigest === undefined;
  const error = errorBody('vendor_error', said, { vendorStatus: status, retryable, retryAfterMs });
  return { outcome: 'failed', error, result: shown };
}

/** Why an answer is no success. `cause` follows its status in a sentence. */
export function faultOf({ tool }: Route, answer: Answer): { cause: string; mayHaveRun: boolean } | undefined {
  const { status, result, unfollowed, bodyFault } = answer;
  if (!isSuccess(answer)) {
    const cause = unfollowed ? `, a redirect that was not followed because ${unfollowed}` : '';
    return { cause, mayHaveRun: !isDefiniteRefusal(status) };
  }
  const fault = tool.graphql && graphqlFaultOf(result);
  return fault && { ...fault, cause: `, but ${bodyFault ?? fault.cause}` };
}

/** What may leave dispatch of a successful answer. */
export function successOf({ tool, connection }: Route, answer: Answer): Success {
  const { status, result, bodyFault, redirects } = answer;
  if (bodyFault !== undefined) {
    // The effect happened. Calling this an error would invite the agent to cause it again.
    const body = `The vendor answered ${status}, so the call succeeded, but ${bodyFault}.`;
    return { bodyLost: true, result: { encoding: 'text', mediaType: 'text/plain', body } };
  }
  // After a redirect, the answer may be that of another operation.
  const schemaMismatch = redirects ? undefined : mismatchOf(tool, connection, answer);
  if (!result || !tool.response) return { result, schemaMismatch };
  const views = viewsOf(tool.response, result, true);
  return { result: views.shown(), judged: tool.effect && views.judged(), schemaMismatch };
}

export function isSuccess({ status }: Answer): boolean {
  return status >= 200 && status < 300;
}

// A server can fail, or redirect to a result, after it has done the work.
export function isDefiniteRefusal(status: number): boolean {
  return status === 501 || (status < 500 && status !== 302 && status !== 303);
}

export function isTransient(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

export function mayHaveHappened({ receiptId }: Call): string {
  return `It may have taken effect. Do not repeat it: ask get_receipt about ${receiptId}, or give the user that id.`;
}

export function healthOf(exchange: Exchange): Health {
  if (exchange.kind === 'answered') return isTransient(exchange.status) ? 'failing' : 'well';
  return exchange.kind === 'unknown' || exchange.code === 'vendor_unreachable' ? 'failing' : 'neither';
}
