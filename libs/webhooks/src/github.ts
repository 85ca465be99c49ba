import type { Scheme } from './scheme.js';
import { hmac, isAmong } from './signature.js';

const FORM_FIELD = 'payload';

// X-GitHub-Delivery, X-GitHub-Event and Content-Type are not signed, so none of them is read.
export const github: Scheme = {
  headers: ['x-hub-signature-256'],

  verify({ headers, body }, secret) {
    const expected = `sha256=${hmac('sha256', secret, body).toString('hex')}`;
    if (!isAmong(expected, [headers['x-hub-signature-256']])) return undefined;
    const isForm = body.toString('latin1', 0, FORM_FIELD.length + 1) === `${FORM_FIELD}=`;
    const json = isForm ? Buffer.from(new URLSearchParams(body.toString()).get(FORM_FIELD) ?? '') : body;
    return { content: body, json };
  },
};
