import { z } from 'zod';

const HTTP_STATUS = {
  invalid_request: 400,
  invalid_arguments: 400,
  unsupported: 400,
  cost_unknown: 400,
  unauthorized: 401,
  budget_exceeded: 402,
  forbidden: 403,
  policy_denied: 403,
  approval_required: 403,
  approval_rejected: 403,
  disconnected: 403,
  not_found: 404,
  unknown_tool: 404,
  unknown_model: 404,
  method_not_allowed: 405,
  conflict: 409,
  idempotency_conflict: 409,
  precondition_failed: 412,
  too_large: 413,
  unsupported_media_type: 415,
  invalid_workspace: 422,
  rate_limited: 429,
  idempotency_quota: 429,
  approval_quota: 429,
  limit_exceeded: 429,
  cancelled: 499,
  internal: 500,
  secret_unavailable: 502,
  address_refused: 502,
  vendor_unreachable: 502,
  vendor_error: 502,
  worker_unreachable: 502,
  worker_error: 502,
  partly_done: 502,
  interrupted: 502,
  account_refused: 502,
  broker_error: 502,
  not_ready: 503,
  overloaded: 503,
  breaker_open: 503,
  deadline_exceeded: 504,
  outcome_unknown: 504,
} as const;

export type ErrorCode = keyof typeof HTTP_STATUS;
export const ERROR_CODES = Object.keys(HTTP_STATUS) as ErrorCode[];

/** What a caller is told in place of a result. A newer replica may send a code this one lacks. */
export const ErrorBody = z.looseObject({
  code: z.string(),
  message: z.string(),
  retryable: z.boolean(),
  retryAfterMs: z.int().optional(),
});
export type ErrorBody = z.infer<typeof ErrorBody>;

const RETRYABLE = new Set<ErrorCode>([
  'rate_limited',
  'idempotency_quota',
  'vendor_unreachable',
  'worker_unreachable',
  'not_ready',
  'overloaded',
  'breaker_open',
  'deadline_exceeded',
]);

export function errorBody(code: ErrorCode, message: string, more?: Record<string, unknown>): ErrorBody {
  return { code, message, retryable: RETRYABLE.has(code), ...more };
}

export function httpStatusOf(code: string): number {
  return Object.hasOwn(HTTP_STATUS, code) ? HTTP_STATUS[code as ErrorCode] : 500;
}

/** An error whose message is written for the caller. */
export class Refusal extends Error {
  readonly body: ErrorBody;

  constructor(code: ErrorCode, message: string, more?: Record<string, unknown>) {
    super(message);
    this.body = errorBody(code, message, more);
  }
}

/** A dependency cannot answer. This is never the caller's fault, and never counts as an attempt. */
export class NotReady extends Refusal {
  constructor(
    readonly reason: string,
    cause?: unknown,
  ) {
    super('not_ready', `The gateway is not ready: ${reason}. Try again shortly.`, { retryAfterMs: 1000 });
    this.cause = cause;
  }
}

export function messageOf(error: unknown): string {
  // Not `instanceof Error`, which fails for errors made in another realm.
  return typeof error === 'object' && error !== null && 'message' in error
    ? String(error.message)
    : String(error);
}
