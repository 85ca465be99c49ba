import type { FixedAuth } from '#libs/contracts';
import { basicToken } from './outgoing.js';
import { findSpellings, isShort } from './spellings.js';

const REDACTED = '[redacted]';
const API_KEY_LENGTH_MIN = 16;

/** Takes a credential out of what a vendor sends back. It lives no longer than the call. */
export class Scrubber {
  readonly #spellings: string[];

  constructor(auth: FixedAuth, ...secrets: string[]) {
    this.#spellings = [...new Set(secrets.flatMap((secret) => spellingsOf(auth, secret)))];
  }

  /** For secrets that no scheme has joined or encoded. An empty one is passed over. */
  static of(secrets: string[]): Scrubber {
    return new Scrubber({ scheme: 'bearer', secret: '' }, ...secrets);
  }

  text(text: string): string {
    return redact(text, this.#spellings);
  }

  bytes(bytes: Buffer): Buffer {
    const text = bytes.toString('latin1');
    const clean = this.text(text);
    return clean === text ? bytes : Buffer.from(clean, 'latin1');
  }

  /** Changes only the tokens that hold the secret. Undefined where it spans several, as JSON itself would. */
  json(json: string): string | undefined {
    if (findSpellings(json, this.#spellings).length === 0) return json;
    const long = this.#spellings.filter((spelling) => !isShort(spelling));
    let scrubbed = '';
    let copied = 0;
    for (const { start, end, isKey } of scalarsOf(json)) {
      const token = json.slice(start, end);
      const value = token.startsWith('"') ? (JSON.parse(token) as string) : token;
      // A key that equals a short secret, such as "token", is the vendor's vocabulary and no echo.
      const clean = redact(value, isKey ? long : this.#spellings);
      if (clean === value) continue;
      scrubbed += json.slice(copied, start) + JSON.stringify(clean);
      copied = end;
    }
    scrubbed += json.slice(copied);
    return findSpellings(scrubbed, long).length === 0 ? scrubbed : undefined;
  }
}

function spellingsOf(auth: FixedAuth, secret: string): string[] {
  // A server strips the space around a header's value before it can echo it.
  const plain = [secret.trim()];
  const encoded = [Buffer.from(secret).toString('base64')];
  if (auth.scheme === 'basic') {
    if (auth.username === undefined) plain.push(...secretHalves(secret));
    else encoded.push(basicToken(auth.username, secret));
  }
  const spellings = new Set<string>();
  for (const text of plain) {
    // Percent-encoding and binary bodies show the UTF-8 bytes, and a form shows a space as "+".
    const bytes = Buffer.from(text).toString('latin1');
    spellings.add(text).add(bytes).add(bytes.replaceAll(' ', '+'));
  }
  for (const base64 of encoded) {
    const unpadded = base64.replaceAll('=', '');
    spellings.add(base64).add(unpadded).add(unpadded.replaceAll('+', '-').replaceAll('/', '_'));
  }
  spellings.delete('');
  return [...spellings];
}

/** Some vendors take an API key as the user name, with an empty or token password. */
function secretHalves(pair: string): string[] {
  const [user = '', ...rest] = pair.split(':');
  const password = rest.join(':');
  const userIsKey =
    user.length >= API_KEY_LENGTH_MIN && password.length < API_KEY_LENGTH_MIN && !user.includes('@');
  return userIsKey ? [user, password] : [password];
}

function redact(text: string, spellings: string[]): string {
  let redacted = '';
  let copied = 0;
  for (const [start, end] of findSpellings(text, spellings).sort(([a], [b]) => a - b)) {
    if (start >= copied) redacted += text.slice(copied, start) + REDACTED;
    copied = Math.max(copied, end);
  }
  return redacted + text.slice(copied);
}

/** The strings and numbers of valid JSON. One pattern for a whole string would overflow on a long one. */
function* scalarsOf(json: string): Generator<{ start: number; end: number; isKey: boolean }> {
  const opening = /"|-?\d[\d.eE+-]*/g;
  const colon = /\s*:/y;
  for (let match = opening.exec(json); match; match = opening.exec(json)) {
    let end = opening.lastIndex;
    if (match[0] === '"') {
      while (json[end] !== '"') end += json[end] === '\\' ? 2 : 1;
      end++;
    }
    opening.lastIndex = colon.lastIndex = end;
    yield { start: match.index, end, isKey: colon.test(json) };
  }
}
