import { FRAMING_HEADERS } from '#libs/contracts';
import { quote, Unusable } from './document.js';

/** Which of an operation's declared headers an agent may set. Names are in lower case. */
export interface HeaderRules {
  /** Names, and prefixes that end in `*`. */
  allowed: string[];
  /** The connection sets these itself. */
  fixed: string[];
}

/** Headers that carry the credential, frame the message, or would make it another operation. */
const NEVER = new Set([
  ...FRAMING_HEADERS,
  'accept',
  'authorization',
  'cookie',
  'http2-settings',
  'proxy-authenticate',
  'x-http-method',
  'x-http-method-override',
  'x-method-override',
]);

/** A proxy believes these about who is calling and for which URL, so no `*` allows them. */
const ONLY_BY_NAME =
  /^(forwarded|via|x-forwarded-.*|x-(real|client)-ip|(true-client|cf-connecting)-ip|x-(original|rewrite)-(url|uri|host|method)|x-host)$/;

export function isArgumentHeader(name: string, required: boolean, { allowed, fixed }: HeaderRules): boolean {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new Unusable(`${quote(name)} cannot be a header's name`);
  const lower = name.toLowerCase();
  // Servers that follow CGI read an underscore as a hyphen.
  const read = lower.replaceAll('_', '-');
  if (NEVER.has(read) || fixed.includes(lower)) return false;
  const matches = (each: string): boolean =>
    each === lower || (each.endsWith('*') && lower.startsWith(each.slice(0, -1)) && !ONLY_BY_NAME.test(read));
  if (allowed.some(matches)) return true;
  if (!required) return false;
  throw new Unusable(`it requires the header ${quote(name)}, which is not allowed as an argument`, {
    allowHeaders: [...allowed, lower],
  });
}
