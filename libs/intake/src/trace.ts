import { randomUUID } from 'node:crypto';

const TRACEPARENT = /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;

/** The caller's W3C trace context if it is well formed, or else a new one. */
export function traceparentOf(offered: unknown): string {
  if (typeof offered === 'string' && TRACEPARENT.test(offered)) return offered;
  const hex = (): string => randomUUID().replaceAll('-', '');
  return `00-${hex()}-${hex().slice(16)}-00`;
}
