import { type Dialect, type ErrorBody, httpStatusOf, Refusal } from '#libs/contracts';
import type { Head } from './reply/relay.js';

const ERROR_TYPES = new Map([
  [400, 'invalid_request_error'],
  [401, 'authentication_error'],
  [402, 'billing_error'],
  [403, 'permission_error'],
  [404, 'not_found_error'],
  [413, 'request_too_large'],
  [429, 'rate_limit_error'],
  [503, 'overloaded_error'],
  [504, 'timeout_error'],
  [529, 'overloaded_error'],
]);

export interface Failure {
  status: number;
  message: string;
  code: string | null;
  param?: string;
}

export function invalid(param: string, fault: string): Refusal {
  return new Refusal('invalid_request', `\`${param}\` ${fault}.`, { param });
}

export function unsupported(param: string, fault: string): Refusal {
  return new Refusal('unsupported', `\`${param}\` is unsupported: ${fault}.`, { param });
}

/** A name chosen by the caller, made short and plain enough to quote. */
export function quotable(name: string): string {
  return name.slice(0, 64).replace(/[^\w.$-]/g, '?');
}

/** One of our own refusals, as the caller's SDK expects an error. */
export function errorReply(dialect: Dialect, error: ErrorBody): Head & { body: Buffer } {
  const failure = failureOf(error);
  // Left to themselves, both SDKs retry every 408, 409, 429 and 5xx.
  const headers: Head['headers'] = {
    'content-type': 'application/json',
    'x-should-retry': String(error.retryable),
  };
  if (error.retryAfterMs !== undefined) {
    headers['retry-after-ms'] = String(error.retryAfterMs);
    headers['retry-after'] = String(Math.ceil(error.retryAfterMs / 1000));
  }
  return { status: failure.status, headers, body: Buffer.from(errorJson(dialect, failure)) };
}

/** An event that makes the caller's SDK throw, for a stream whose 200 has been sent. */
export function streamError(dialect: Dialect, error: ErrorBody): string {
  return errorEvent(dialect, failureOf(error));
}

/** Whether a fallback may succeed where a provider answered with this status. */
export function isRetryableStatus(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || status >= 500;
}

export function statusOfType(type: string): number {
  return [...ERROR_TYPES].find(([, known]) => known === type)?.[0] ?? 500;
}

export function errorJson(dialect: Dialect, { status, message, code, param }: Failure): string {
  const type = ERROR_TYPES.get(status) ?? (status < 500 ? 'invalid_request_error' : 'api_error');
  return JSON.stringify(
    dialect === 'openai'
      ? { error: { message, type, param: param ?? null, code } }
      : { type: 'error', error: { type, message, code: code ?? undefined }, request_id: null },
  );
}

export function errorEvent(dialect: Dialect, failure: Failure): string {
  return `${dialect === 'anthropic' ? 'event: error\n' : ''}data: ${errorJson(dialect, failure)}\n\n`;
}

function failureOf({ code, message, param }: ErrorBody): Failure {
  return { status: httpStatusOf(code), message, code, param: typeof param === 'string' ? param : undefined };
}
