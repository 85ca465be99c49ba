import { randomUUID } from 'node:crypto';

// A version after 00 may add fields, and is read as far as they are known.
const TRACEPARENT =
  /^(?:00(?=.{53}$)|(?!00|ff)[0-9a-f]{2})(-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2})(?:-|$)/;

/** The W3C trace context that was offered, if it is well formed. */
export function traceparentIn(offered: unknown): string | undefined {
  const fields = typeof offered === 'string' ? TRACEPARENT.exec(offered)?.[1] : undefined;
  return fields && `00${fields}`;
}

/** Gives a call a trace id for its logs and its receipt, where no span is made. */
export function newTraceparent(): string {
  const hex = (): string => randomUUID().replaceAll('-', '');
  return `00-${hex()}-${hex().slice(16)}-00`;
}

/** The caller's trace context if it is well formed, or else a new one. */
export function traceparentOf(offered: unknown): string {
  return traceparentIn(offered) ?? newTraceparent();
}

export function traceIdOf(traceparent: string | undefined): string | undefined {
  return traceparent?.slice(3, 35);
}

/** What a log line says of the call that a message, job or permit is about. */
export function idsOf(about: unknown): { traceId?: string; receiptId?: string; attemptId?: string } {
  const { traceparent, receiptId, id } = (about ?? {}) as Partial<Record<string, unknown>>;
  const callId = String(receiptId ?? id);
  return {
    traceId: typeof traceparent === 'string' ? traceIdOf(traceparent) : undefined,
    receiptId: callId.startsWith('rcpt_') ? callId : undefined,
    attemptId: callId.startsWith('att_') ? callId : undefined,
  };
}
