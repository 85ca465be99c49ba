import type { JsonObject } from '#libs/json';

/** A request as it arrived. */
export interface Posted {
  /** Names are in lower case. */
  headers: Partial<Record<string, string>>;
  query: string;
  body: Buffer;
  receivedAt: number;
}

/** What a good signature vouches for. */
export interface Signed {
  /** The same for every delivery of one event. */
  content: string | Buffer;
  /** The event, as JSON that nothing has parsed yet. */
  json: Buffer;
  /** When this delivery was signed, in seconds. */
  timestamp?: string;
}

export interface Scheme {
  headers: string[];
  /** Undefined unless the request was signed with `secret`. `url` is the one that the vendor was given. */
  verify(posted: Posted, secret: string, url?: string): Signed | undefined;
  /** The event's own id and time. It may read only headers that the signature covers. */
  describe?(event: JsonObject, posted: Posted): { id: unknown; occurredAt?: number };
}
