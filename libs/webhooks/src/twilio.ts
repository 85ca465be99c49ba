import type { Scheme, Signed } from './scheme.js';
import { hmac, isAmong, sha256Hex } from './signature.js';

// A form must be sorted before its signature can be checked, so anyone can ask for that work.
const FIELDS_MAX = 1000;

export const twilio: Scheme = {
  headers: ['x-twilio-signature'],

  verify({ headers, query, body }, secret, publicUrl = ''): Signed | undefined {
    const url = query ? `${publicUrl.replace(/\?.*/, '')}?${query}` : publicUrl;
    const isSigned = (rest: string): boolean =>
      spellingsOf(url).some((spelling) =>
        isAmong(hmac('sha1', secret, spelling, rest).toString('base64'), [headers['x-twilio-signature']]),
      );

    const bodyDigest = /(?:^|&)bodySHA256=([0-9a-f]{64})$/.exec(query)?.[1];
    if (bodyDigest)
      return isSigned('') && bodyDigest === sha256Hex(body) ? { content: url, json: body } : undefined;

    const fields = fieldsOf(body.toString());
    const joined = fields?.flatMap(([name, values]) => values.map((value) => name + value)).join('') ?? '';
    if (!fields || !isSigned(joined)) return undefined;
    const event = Object.fromEntries(
      fields.map(([name, values]) => [name, values.length > 1 ? values : values[0]]),
    );
    return { content: url + joined, json: Buffer.from(JSON.stringify(event)) };
  },
};

/** Sorted and without repeats, because neither order nor repeats are signed. */
function fieldsOf(form: string): [name: string, values: string[]][] | undefined {
  if (form.split('&', FIELDS_MAX + 1).length > FIELDS_MAX) return undefined;
  const fields = new URLSearchParams(form);
  return [...new Set(fields.keys())].sort().map((name) => [name, [...new Set(fields.getAll(name))].sort()]);
}

/** Twilio signs some requests with the port and some without. */
function spellingsOf(url: string): string[] {
  const [, scheme, host, port, rest] = /^(https?):\/\/([^/?]*?)(:\d+)?([/?].*|)$/.exec(url) ?? [];
  if (!scheme) return [];
  return ['', port ?? (scheme === 'https' ? ':443' : ':80')].map(
    (each) => `${scheme}://${host}${each}${rest}`,
  );
}
