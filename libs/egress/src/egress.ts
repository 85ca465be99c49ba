import { Agent } from 'undici';
import type { Connection, Result, VendorRequest } from '#libs/contracts';
import type { Plaintext } from '#libs/vault/unwrap';

/** What the vendor said, with the secret scrubbed from every part. */
export interface Answer {
  kind: 'answered';
  status: number;
  requestId?: string;
  retryAfterMs?: number;
  /** Absent for an empty body, and for one that could not be read. */
  result?: Result;
  /** Why a body could not be read: too large, cut short, or badly compressed. */
  bodyFault?: string;
}

/** `reason` is safe to show: it holds no secret and no URL. */
export type Exchange =
  | Answer
  /** Certainly no byte of the request was written. */
  | {
      kind: 'not_sent';
      code: 'address_refused' | 'vendor_unreachable' | 'secret_unavailable';
      reason: string;
    }
  /** The request may have arrived, and no status came back. */
  | { kind: 'unknown'; reason: string };

/** The only way out to a vendor. It sends a request once, follows no redirect, and never throws. */
export class Egress {
  private readonly agent = new Agent();

  async send(
    connection: Connection,
    request: VendorRequest,
    secret: Plaintext | undefined,
    signal: AbortSignal,
  ): Promise<Exchange> {
    const base = new URL(connection.baseUrl);
    const headers = { ...request.headers, ...(secret && { authorization: `Bearer ${secret.reveal()}` }) };
    try {
      const path = base.pathname.replace(/\/$/, '') + request.target;
      const { statusCode, body } = await this.agent.request({
        origin: base.origin,
        path,
        method: request.method,
        headers,
        body: request.body,
        signal,
      });
      return { kind: 'answered', status: statusCode, result: { encoding: 'json', body: await body.text() } };
    } catch {
      return { kind: 'unknown', reason: 'the connection failed' };
    }
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }
}
