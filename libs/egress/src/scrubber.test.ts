import fc from 'fast-check';
import { Scrubber } from './scrubber.js';

const scrubberOf = (secret, auth = {}) => new Scrubber({ scheme: 'bearer', secret: 'S', ...auth }, secret);
const base64 = (text) => Buffer.from(text).toString('base64');
const quoted = (text) => JSON.stringify(text).slice(1, -1);

const ECHOES = {
  raw: (secret) => secret,
  'JSON-escaped': quoted,
  'with escaped slashes': (secret) => quoted(secret).replaceAll('/', '\\/'),
  'as \\u escapes': (secret) =>
    secret.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`),
  'percent-encoded': encodeURIComponent,
  'percent-encoded in lower case': (secret) => Buffer.from(secret).toString('hex').replace(/../g, '%$&'),
  'percent-encoded twice': (secret) => encodeURIComponent(encodeURIComponent(secret)),
  'form-encoded': (secret) => new URLSearchParams({ s: secret }).toString().slice(2),
  base64,
  base64url: (secret) => Buffer.from(secret).toString('base64url'),
  'percent-encoded base64': (secret) => encodeURIComponent(base64(secret)),
};

const secrets = fc
  .string({ unit: fc.constantFrom(...'aZ09 /+=&%"\\?~é🐢', '%25', '\\n'), minLength: 6 })
  .map((middle) => `K${middle}k`);

describe.each(Object.entries(ECHOES))('a secret echoed %s', (_, echo) => {
  it('leaves text, JSON and bytes, and nothing else changes', () => {
    fc.assert(
      fc.property(secrets, (secret) => {
        const scrubber = scrubberOf(secret);
        const around = (middle) => `50%25 \\t <${middle}> <${middle}>`;
        const json = (middle) =>
          `{ "n": 9007199254740993, "a\\/": [1.50, ${JSON.stringify(around(middle))}] }`;
        expect(scrubber.text(around(echo(secret)))).toBe(around('[redacted]'));
        expect(scrubber.json(json(echo(secret)))).toBe(json('[redacted]'));
        expect(scrubber.bytes(Buffer.from(around(echo(secret)))).toString()).toBe(around('[redacted]'));
      }),
      { seed: 2 },
    );
  });
});

it.each([
  ['ann:pass:word-1', undefined, `ann pass:word-1 ${base64('ann:pass:word-1')}`, 'ann [redacted] [redacted]'],
  ['password-1', 'ann', `ann password-1 ${base64('ann:password-1')}`, 'ann [redacted] [redacted]'],
  ['sk_0123456789abcdef:', undefined, 'bad key sk_0123456789abcdef', 'bad key [redacted]'],
])('scrubs the parts of basic credentials %s', (secret, username, echo, scrubbed) => {
  expect(scrubberOf(secret, { scheme: 'basic', username }).text(echo)).toBe(scrubbed);
});

it('scrubs keys and numbers, and keeps the JSON valid', () => {
  expect(scrubberOf('12345678').json('{"12345678":-123456789.5}')).toBe('{"[redacted]":"-[redacted]9.5"}');
});

it('gives no JSON where the secret spans tokens', () => {
  expect(scrubberOf('{"key":"abc"}').json('{"sent":{"key":"abc"}}')).toBeUndefined();
});

it('takes a short secret only where it is a word of a value', () => {
  expect(scrubberOf('t').json('{"t":true,"text":"a\\tb \\t that","auth":"Bearer t"}')).toBe(
    '{"t":true,"text":"a\\tb \\t that","auth":"Bearer [redacted]"}',
  );
  expect(scrubberOf('token').text('tokens next_token Bearer%20token')).toBe(
    'tokens next_token Bearer%20[redacted]',
  );
});

it('keeps any JSON valid, whatever the secret', () => {
  const short = fc.string({ unit: fc.constantFrom(...'tn0u"\\:,{e-'), minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(fc.json(), short, (json, secret) => void JSON.parse(scrubberOf(secret).json(json))),
    { seed: 3, numRuns: 500 },
  );
});
