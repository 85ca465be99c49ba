import { type Call, type Ending, endingWithout, errorBody, type PermitMessage } from '#libs/contracts';
import type { Answer, Exchange } from '#libs/egress';

/** What an exchange with the vendor proves about the call. */
export function endingOf(permit: PermitMessage, exchange: Exchange, sentAt: number): Ending {
  switch (exchange.kind) {
    case 'not_sent':
      return endingWithout(
        'not_sent',
        errorBody(exchange.code, `The call was not sent: ${exchange.reason}.`),
      );
    case 'unknown':
      return unknownEnding(permit, exchange.reason, sentAt);
    case 'answered':
      return answeredEnding(permit, exchange, sentAt);
  }
}

export function unknownEnding(permit: PermitMessage, reason: string, sentAt: number | undefined): Ending {
  const { readOnly } = permit.decision.tool;
  const advice = readOnly ? 'It only reads, so it is safe to call again.' : mayHaveHappened(permit);
  const error = errorBody('outcome_unknown', `The call was sent, but ${reason}. ${advice}`, {
    retryable: readOnly,
  });
  return { ...endingWithout('unknown', error), sentAt };
}

function answeredEnding(permit: PermitMessage, answer: Answer, sentAt: number): Ending {
  const { status, result, retryAfterMs } = answer;
  const observed = {
    trust: 'gateway_observed',
    vendorStatus: status,
    vendorRequestId: answer.requestId,
    result,
    sentAt,
    endedAt: Date.now(),
  } as const;
  if (status >= 200 && status < 300) {
    if (answer.bodyFault === undefined) return { ...observed, outcome: 'succeeded' };
    // The effect happened. Calling this an error would invite the agent to cause it again.
    const body = `The vendor answered ${status}, so the call succeeded, but ${answer.bodyFault}.`;
    return {
      ...observed,
      outcome: 'succeeded',
      bodyLost: true,
      result: { encoding: 'text', mediaType: 'text/plain', body },
    };
  }
  const { readOnly } = permit.decision.tool;
  if (!readOnly && !isDefiniteRefusal(status)) {
    const error = errorBody('vendor_error', `The vendor answered ${status}. ${mayHaveHappened(permit)}`, {
      vendorStatus: status,
    });
    return { ...observed, outcome: 'unknown', error };
  }
  // Under an idempotency key, calling again would only replay this answer.
  const retryable = isTransient(status) && permit.idempotencyDigest === undefined;
  const error = errorBody('vendor_error', `The vendor answered ${status}.`, {
    vendorStatus: status,
    retryable,
    retryAfterMs,
  });
  return { ...observed, outcome: 'failed', error };
}

// A server can fail, or redirect to a result, after it has done the work.
function isDefiniteRefusal(status: number): boolean {
  return status === 501 || (status < 500 && status !== 302 && status !== 303);
}

function isTransient(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

function mayHaveHappened({ receiptId }: Call): string {
  return `It may have taken effect. Do not repeat it: ask get_receipt about ${receiptId}, or give the user that id.`;
}

/** What an exchange says of the vendor, for its breaker. */
export function healthOf(exchange: Exchange): 'well' | 'failing' | 'neither' {
  if (exchange.kind === 'answered') return isTransient(exchange.status) ? 'failing' : 'well';
  return exchange.kind === 'unknown' || exchange.code === 'vendor_unreachable' ? 'failing' : 'neither';
}
