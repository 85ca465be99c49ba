import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { fastifyCookie as cookies } from '@fastify/cookie';
import { Refusal } from '#libs/contracts';

const LOOPBACK = /^(127(\.\d+){3}|\[::1\]|(.+\.)?localhost)$/;

type Purpose = 'session' | 'sign-in';

/**
 * The origin of the page that asks to sign in. The browser says it, so it is right behind any proxy.
 * A page of another origin cannot send JSON here, since control answers no preflight.
 */
export function browserOriginOf(headers: IncomingHttpHeaders): string {
  if (!/^application\/json(;|$)/i.test(headers['content-type'] ?? ''))
    throw new Refusal('unsupported_media_type', 'Send "Content-Type: application/json".');
  const url = URL.parse(headers.origin ?? '');
  if (!url || (headers['sec-fetch-site'] ?? 'same-origin') !== 'same-origin')
    throw new Refusal('forbidden', "Only the console's own pages can sign in.");
  if (url.protocol === 'https:' || (url.protocol === 'http:' && LOOPBACK.test(url.hostname)))
    return url.origin;
  throw new Refusal('forbidden', 'The console signs in only over https://, or on a loopback address.');
}

/** The console's cookies. Their names differ between installations, as those on one host share a cookie jar. */
export class BrowserCookies {
  private readonly installation: string;

  constructor(serviceSecret: string) {
    this.installation = createHmac('sha256', serviceSecret).update('cookie names').digest('hex').slice(0, 8);
  }

  read(purpose: Purpose, headers: IncomingHttpHeaders): string | undefined {
    const sent = cookies.parse(headers.cookie ?? '');
    const prefixed = sent[this.nameOf(purpose, true)];
    // A sibling host, or an answer over plain HTTP, can plant a cookie that has no prefix.
    return headers.origin?.startsWith('https:') ? prefixed : (prefixed ?? sent[this.nameOf(purpose, false)]);
  }

  /** A `Set-Cookie` value. Plain HTTP is loopback, where Safari would drop a Secure cookie. */
  write(purpose: Purpose, origin: string | undefined, value: string, lifetimeMs: number): string {
    const secure = !origin?.startsWith('http:');
    return cookies.serialize(this.nameOf(purpose, secure), value, {
      secure,
      httpOnly: true,
      sameSite: 'strict',
      path: secure ? '/' : '/admin/v1',
      maxAge: Math.ceil(lifetimeMs / 1000),
    });
  }

  private nameOf(purpose: Purpose, secure: boolean): string {
    return `${secure ? '__Host-' : ''}counterfoil-${purpose}-${this.installation}`;
  }
}
