import { createHash } from 'node:crypto';
import type { Json, JsonObject } from '#libs/json';

// Within a version, messages change only by addition, and either side ignores what it does not know.

export const PROTOCOL = 1;

/** The most that one call may take. */
export const BOUNDS = {
  requests: 32,
  writes: 4,
  /** All the answers together, as the worker is sent them. */
  answerBytes: 8 * 2 ** 20,
  /** For each reply of the worker. */
  replyMs: 10_000,
} as const;

export const TOKEN = {
  type: 'counterfoil-worker+jwt',
  issuer: 'counterfoil-dispatch',
  algorithm: 'EdDSA',
  lifetimeSeconds: 60,
} as const;

/** Comes before the base64url of an Ed25519 public key. */
export const PUBLIC_KEY_PREFIX = 'cf_wpub_';

/** At most one of the three. */
export interface Body {
  json?: Json;
  text?: string;
  base64?: string;
}

/** A request for dispatch to check, put the credential on, and send. */
export interface PlannedRequest extends Body {
  method: string;
  /** A path and query to follow the connection's `base_url`, or a whole URL on one of its hosts. */
  url: string;
  headers?: Record<string, string>;
  /** Marks a GET that has an effect, so that it is never repeated. */
  writes?: true;
  /** Leaves the credential off, as for a signed upload address. */
  credential?: false;
}

/** What the vendor said, with the credential scrubbed from it. */
export interface VendorAnswer extends Body {
  status: number;
  /** Those that the connection shows. Names are in lower case. */
  headers: Partial<Record<string, string>>;
  /** Why the body could not be read. */
  fault?: string;
}

/** What dispatch posts to a worker. It holds all that the worker needs, so the worker keeps nothing. */
export interface Question {
  protocol: typeof PROTOCOL;
  /** The tool's name, without its connection. */
  tool: string;
  receiptId: string;
  arguments: JsonObject;
  /** One for each request that the worker has planned in this call, in order. */
  answers: VendorAnswer[];
}

export type Reply = { protocol: typeof PROTOCOL } & (
  { request: PlannedRequest } | { result: Json } | { error: { message: string } }
);

/** `connection` is `workspace/name`. */
export function audienceOf(connection: string): string {
  return `trusted-worker:${connection}`;
}

/** The `body_sha256` claim, which ties a token to one question. */
export function digestOf(body: string | Uint8Array): string {
  return createHash('sha256').update(body).digest('base64url');
}
