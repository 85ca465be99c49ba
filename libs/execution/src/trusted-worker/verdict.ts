import {
  type Ending,
  type ErrorBody,
  errorBody,
  mayHaveWritten,
  type PermitMessage,
  type Result,
  type Step,
  type Tool,
} from '#libs/contracts';
import { type Json, stringifyJson } from '#libs/json';
import { viewsOf } from '#libs/responses';
import { isTransient, mayHaveHappened } from '../ending.js';
import { quotable } from '../remote-result.js';
import { isThrottled } from '../retry.js';
import type { End, Travelled } from './sequence.js';

const DONE: Record<Step['outcome'], string> = {
  succeeded: 'took effect',
  failed: 'was refused',
  unknown: 'may have taken effect',
  not_sent: 'was not sent',
};

export function resultOf(result: Json): Result {
  return { encoding: 'json', mediaType: 'application/json', body: stringifyJson(result) };
}

/** How a sequence ended. The worker gives the result; whether anything was written is dispatch's to say. */
export function endingAfter(permit: PermitMessage, tool: Tool, travelled: Travelled): Ending {
  const { end, steps } = travelled;
  const sent = steps.filter(({ outcome }) => outcome !== 'not_sent');
  const telling = (end.kind === 'result' ? sent.findLast(({ writes }) => writes) : undefined) ?? sent.at(-1);
  const seen = {
    trust: end.kind === 'stopped' ? 'gateway_observed' : 'connector_attested',
    steps,
    vendorStatus: telling?.vendorStatus,
    vendorRequestId: telling?.vendorRequestId,
    sentAt: sent[0]?.sentAt === undefined ? undefined : Date.parse(sent[0].sentAt),
    endedAt: Date.now(),
  } as const;
  if (end.kind !== 'result') return { ...seen, ...failureOf(permit, tool, { ...travelled, end }) };
  const result = resultOf(end.result);
  const views = tool.response && viewsOf(tool.response, result, true);
  return {
    ...seen,
    outcome: 'succeeded',
    result: views?.shown() ?? result,
    judged: tool.effect && views?.judged(),
  };
}

function failureOf(
  permit: PermitMessage,
  tool: Tool,
  { end, steps, answer }: Travelled & { end: Exclude<End, { kind: 'result' }> },
): Pick<Ending, 'outcome' | 'error'> {
  const { readOnly } = tool;
  const said = end.kind === 'error' ? quotable(tool, end.message) : undefined;
  const last = steps.at(-1);
  const refusal = last?.outcome === 'succeeded' ? undefined : answer;
  const cause: ErrorBody = {
    ...(end.kind === 'stopped'
      ? { ...end.error, message: `${end.error.message}.` }
      : errorBody(
          refusal ? 'vendor_error' : 'worker_error',
          said === undefined
            ? 'the worker gave an error that names a redacted field.'
            : `the worker said ${JSON.stringify(said)}.`,
        )),
    ...(refusal && { vendorStatus: refusal.status }),
  };
  if (steps.every(({ outcome }) => outcome === 'not_sent'))
    return { outcome: 'not_sent', error: { ...cause, message: `The call was not sent: ${cause.message}` } };

  if (mayHaveWritten(steps)) {
    const account = `The call stopped midway: ${cause.message} ${accountOf(steps)}`;
    const lastWrite = steps.findLast(({ writes }) => writes)?.outcome;
    // Only a write that dispatch saw fail makes this a failure. After writes that all went through, it has only the worker's word.
    if (lastWrite === 'failed' || lastWrite === 'not_sent') {
      const message = `${account} What took effect has not been undone, so do not simply call again: tell the user.`;
      return { outcome: 'failed', error: { ...cause, code: 'partly_done', message, retryable: false } };
    }
    const message = `${account} ${mayHaveHappened(permit)}`;
    return { outcome: 'unknown', error: { ...cause, code: 'outcome_unknown', message, retryable: false } };
  }

  const isLost = last?.outcome === 'unknown';
  const isPassing = refusal
    ? (refusal.renewed ?? (isTransient(refusal.status) || isThrottled(refusal)))
    : isLost || cause.retryable;
  return {
    // A lost read of a tool that writes came before any write, so that call is known to have failed.
    outcome: isLost && readOnly ? 'unknown' : 'failed',
    error: {
      ...cause,
      ...(isLost && !readOnly && { code: 'vendor_error' }),
      message: `The call stopped, and changed nothing: ${cause.message}`,
      // Under an idempotency key, calling again would only replay this answer.
      retryable: isPassing && permit.idempotencyDigest === undefined,
      retryAfterMs: refusal?.retryAfterMs,
    },
  };
}

/** What became of each write, for the caller. */
export function accountOf(steps: Step[]): string {
  const told = steps.flatMap(({ method, writes, outcome, vendorStatus }, at) =>
    writes ? `Step ${at + 1} (${method}${vendorStatus ? `, ${vendorStatus}` : ''}) ${DONE[outcome]}.` : [],
  );
  return told.join(' ');
}

/** Adds what a replica had noted to the ending of a call that it left in flight. */
export function withNotedSteps(ending: Ending, steps: Step[] | undefined): Ending {
  const { error } = ending;
  if (!steps?.[0]?.sentAt || !error) return ending;
  const message = `${error.message} ${accountOf(steps)}`.trim();
  return { ...ending, steps, sentAt: Date.parse(steps[0].sentAt), error: { ...error, message } };
}
