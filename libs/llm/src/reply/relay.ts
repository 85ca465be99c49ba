import type { ErrorBody, TokenUsage } from '#libs/contracts';
import type { Summary } from './summary.js';

export interface Head {
  status: number;
  headers: Record<string, string>;
}

export interface Metered {
  tokens: TokenUsage;
  /** The provider gave no final count, so some of `tokens` is estimated. */
  partial: boolean;
}

/**
 * Carries one answer from a provider to the caller. It does no I/O and never throws: write out whatever
 * a method returns, which may be empty. Chunks may be cut anywhere, and must not be changed afterwards.
 */
export interface Relay {
  /** An event stream, whose `head` is settled from the start. */
  readonly streamed: boolean;
  /** For the caller. Unless `streamed`, it can change until the first bytes are returned. */
  readonly head: Head;
  /** Once it is not `open`, stop reading the provider and end the reply. Error statuses end `failed`. */
  readonly state: 'open' | 'succeeded' | 'failed';
  push(chunk: Buffer): Buffer;
  /** The provider's body has ended. */
  end(): Buffer;
  /**
   * Gives up, returning the error as the caller's SDK will read it. Undefined when part of a JSON body
   * has gone out: then only dropping the connection can tell the caller.
   */
  fail(error: ErrorBody): Buffer | undefined;
  /** The usage so far, at any moment. Nothing for an error status. */
  usage(): Metered;
  /** Empty for an error status, and for a large body. It may parse the whole body, so ask once, at the end. */
  summary(): Summary;
}

export const NO_BYTES: Buffer = Buffer.alloc(0);
