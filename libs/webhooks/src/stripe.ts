import type { Scheme } from './scheme.js';
import { hmac, isAmong, valuesAfter } from './signature.js';

export const stripe: Scheme = {
  headers: ['stripe-signature'],

  verify({ headers, body }, secret) {
    const items = (headers['stripe-signature'] ?? '').split(',').map((item) => item.trim());
    const [timestamp = ''] = valuesAfter('t=', items);
    const expected = hmac('sha256', secret, `${timestamp}.`, body).toString('hex');
    return isAmong(expected, valuesAfter('v1=', items))
      ? { content: body, json: body, timestamp }
      : undefined;
  },

  // `t` dates the delivery, which may be days after the event. API v2 writes `created` as text.
  describe: ({ id, created }) => ({
    id,
    occurredAt:
      typeof created === 'number'
        ? created * 1000
        : typeof created === 'string'
          ? Date.parse(created)
          : undefined,
  }),
};
