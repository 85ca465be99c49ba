import { isUtf8 } from 'node:buffer';
import type { Connection, WebhookScheme } from '#libs/contracts';
import { isJsonObject, type Json, JsonError, parseJson } from '#libs/json';
import { github } from './github.js';
import type { Posted, Scheme } from './scheme.js';
import { isFresh, sha256Hex } from './signature.js';
import { standard } from './standard.js';
import { stripe } from './stripe.js';
import { twilio } from './twilio.js';

const SCHEMES: Record<WebhookScheme, Scheme> = { stripe, github, twilio, standard };
const PLAIN_ID = /^[\x21-\x7e]{1,255}$/;
const YEAR_10000 = Date.UTC(10_000, 0);

/** Every header that some scheme reads. */
export const SIGNATURE_HEADERS = Object.values(SCHEMES).flatMap(({ headers }) => headers);

export type Checked =
  | { kind: 'event'; eventId: string; occurredAt?: number; body: string }
  | { kind: 'bad_signature' }
  // The last two have a good signature.
  | { kind: 'stale' }
  | { kind: 'unreadable' };

/** Checks a request's signature, and only then reads the event in it. */
export function checkWebhook(
  { scheme: name, url }: Omit<NonNullable<Connection['webhook']>, 'secret'>,
  secret: string,
  posted: Posted,
): Checked {
  const scheme = SCHEMES[name];
  const signed = secret === '' ? undefined : scheme.verify(posted, secret, url);
  if (!signed) return { kind: 'bad_signature' };
  if (signed.timestamp !== undefined && !isFresh(signed.timestamp, posted.receivedAt))
    return { kind: 'stale' };

  const body = signed.json.toString().replace(/^\uFEFF/, '');
  const event = isUtf8(signed.json) ? parsed(body) : undefined;
  if (event === undefined) return { kind: 'unreadable' };
  const { id, occurredAt } = scheme.describe?.(isJsonObject(event) ? event : {}, posted) ?? {};
  return {
    kind: 'event',
    eventId: typeof id === 'string' && PLAIN_ID.test(id) ? id : `sha256:${sha256Hex(signed.content)}`,
    ...(occurredAt && occurredAt > 0 && occurredAt < YEAR_10000 && { occurredAt: Math.floor(occurredAt) }),
    body,
  };
}

function parsed(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}
