import type { Scheme } from './scheme.js';
import { hmac, isAmong } from './signature.js';

// With too short a key, which is what text that is not base64 decodes to, anyone could sign.
const KEY_BYTES_MIN = 16;

function keyOf(secret: string): Buffer {
  return Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
}

function signatureOf(key: Buffer, id: string, timestamp: string, body: string | Buffer): string {
  return `v1,${hmac('sha256', key, `${id}.${timestamp}.`, body).toString('base64')}`;
}

/** The headers of one delivery. `id` stays the same across retries, and `at` is this attempt's time. */
export function signStandardWebhook(
  secret: string,
  { id, at, body }: { id: string; at: number; body: string | Buffer },
): Record<string, string> {
  const key = keyOf(secret);
  if (key.length < KEY_BYTES_MIN)
    throw new RangeError(
      `a Standard Webhooks secret is "whsec_" and at least ${KEY_BYTES_MIN} bytes in base64`,
    );
  const timestamp = String(Math.floor(at / 1000));
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': signatureOf(key, id, timestamp, body),
  };
}

export const standard: Scheme = {
  headers: ['webhook-id', 'webhook-timestamp', 'webhook-signature'],

  verify({ headers, body }, secret) {
    const {
      'webhook-id': id,
      'webhook-timestamp': timestamp = '',
      'webhook-signature': offered = '',
    } = headers;
    const key = keyOf(secret);
    if (!id || key.length < KEY_BYTES_MIN) return undefined;
    const isSigned = isAmong(signatureOf(key, id, timestamp, body), offered.split(' '));
    return isSigned ? { content: id, json: body, timestamp } : undefined;
  },

  // The header dates the attempt. The payload dates the event.
  describe: ({ timestamp }, { headers }) => ({
    id: headers['webhook-id'],
    occurredAt: typeof timestamp === 'string' ? Date.parse(timestamp) : undefined,
  }),
};
