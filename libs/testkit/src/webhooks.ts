import { createHash, createHmac, randomUUID } from 'node:crypto';

// Written apart from libs/webhooks, so that a mistake there is not repeated here.

/** What a vendor would post. `query` has no "?". */
export interface SignedWebhook {
  headers: Record<string, string>;
  body: string;
  query?: string;
}

const JSON_TYPE = { 'content-type': 'application/json' };

/** A string is sent as it stands. */
const textOf = (event: unknown): string => (typeof event === 'string' ? event : JSON.stringify(event));
const secondsOf = (at: number): string => String(Math.floor(at / 1000));

export function signStripe(secret: string, event: unknown, { at = Date.now() } = {}): SignedWebhook {
  const body = textOf(event);
  const signature = createHmac('sha256', secret)
    .update(`${secondsOf(at)}.${body}`)
    .digest('hex');
  return { body, headers: { ...JSON_TYPE, 'stripe-signature': `t=${secondsOf(at)},v1=${signature}` } };
}

export function signGitHub(secret: string, event: unknown): SignedWebhook {
  const body = textOf(event);
  const signature = createHmac('sha256', secret).update(body).digest('hex');
  return {
    body,
    headers: {
      ...JSON_TYPE,
      'x-github-delivery': randomUUID(),
      'x-hub-signature-256': `sha256=${signature}`,
    },
  };
}

/** `url` is the connection's `webhook.url`, with any query that the vendor adds. */
export function signTwilioForm(secret: string, url: string, fields: Record<string, string>): SignedWebhook {
  const signed = Object.keys(fields)
    .sort()
    .reduce((text, name) => `${text}${name}${fields[name]}`, url);
  return {
    body: new URLSearchParams(fields).toString(),
    query: url.split('?')[1],
    headers: {
      'content-type': 'application/x-www-form-urlencoded',
      'x-twilio-signature': createHmac('sha1', secret).update(signed).digest('base64'),
    },
  };
}

export function signTwilioJson(secret: string, url: string, event: unknown): SignedWebhook {
  const body = textOf(event);
  const digest = createHash('sha256').update(body).digest('hex');
  const { query, headers } = signTwilioForm(
    secret,
    `${url}${url.includes('?') ? '&' : '?'}bodySHA256=${digest}`,
    {},
  );
  return { body, query, headers: { ...headers, ...JSON_TYPE } };
}

/** `secret` is `whsec_` and at least 16 bytes in base64. */
export function signStandard(
  secret: string,
  event: unknown,
  { id = `msg_${randomUUID()}`, at = Date.now() } = {},
): SignedWebhook {
  const body = textOf(event);
  const key = Buffer.from(secret.slice('whsec_'.length), 'base64');
  const signature = createHmac('sha256', key)
    .update(`${id}.${secondsOf(at)}.${body}`)
    .digest('base64');
  return {
    body,
    headers: {
      ...JSON_TYPE,
      'webhook-id': id,
      'webhook-timestamp': secondsOf(at),
      'webhook-signature': `v1,${signature}`,
    },
  };
}
