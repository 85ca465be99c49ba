import { AddressRefused } from '#libs/dial';
import { GaveUp } from './transfer.js';

// An error's own message can quote the URL, and so a query credential. Only its code is ever used.

/** Certainly no byte of the request was written. */
export interface NotSent {
  kind: 'not_sent';
  code: 'address_refused' | 'vendor_unreachable' | 'secret_unavailable' | 'invalid_arguments';
  reason: string;
}

/** The request may have arrived, and no status came back. */
export interface Unknown {
  kind: 'unknown';
  reason: string;
}

const CAUSES: [code: RegExp, reason: string][] = [
  [/^(?:ENOTFOUND|ENODATA|EAI_)/, "the vendor's host name did not resolve"],
  [/^ECONNREFUSED$/, 'the vendor refused the connection'],
  [/^E(?:HOST|NET)UNREACH$/, 'there is no route to the vendor'],
  [/^(?:ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)$/, 'the connection timed out'],
  [/^UND_ERR_(?:HEADERS|BODY)_TIMEOUT$/, 'the vendor stayed silent past its timeout'],
  [/^(?:ECONNRESET|EPIPE|UND_ERR_SOCKET)$/, 'the vendor closed the connection'],
  [/CERT|^UNABLE_TO_VERIFY/, "the vendor's TLS certificate is not trusted"],
  [/^ERR_(?:SSL|TLS)_|^EPROTO$/, 'TLS with the vendor failed'],
  [/^HPE_|^UND_ERR_HEADERS_OVERFLOW$/, "the vendor's answer is not valid HTTP"],
];

export function notSentBy(fault: unknown): NotSent {
  if (fault instanceof AddressRefused) {
    const reason = "the vendor's address is not public, and its connection does not set allow_private";
    return { kind: 'not_sent', code: 'address_refused', reason };
  }
  if (codeOf(fault) === 'UND_ERR_INVALID_ARG') {
    const reason = 'its path or a header holds something that HTTP does not allow';
    return { kind: 'not_sent', code: 'invalid_arguments', reason };
  }
  return { kind: 'not_sent', code: 'vendor_unreachable', reason: reasonOf(fault) };
}

export function reasonOf(fault: unknown): string {
  if (fault instanceof GaveUp) return fault.message;
  const code = codeOf(fault);
  return CAUSES.find(([pattern]) => pattern.test(code))?.[1] ?? 'the connection failed';
}

function codeOf(fault: unknown): string {
  return String((fault as { code?: unknown } | undefined)?.code);
}
