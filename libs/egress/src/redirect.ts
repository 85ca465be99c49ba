import { allowsOrigin, type Connection } from '#libs/contracts';
import type { Outgoing } from './outgoing.js';
import type { Scrubber } from './scrubber.js';

const REDIRECTS_MAX = 5;
const REDIRECTING = new Set([301, 302, 303, 307, 308]);
/** All that goes to an origin other than the first. */
const PUBLIC_HEADERS = new Set(['accept', 'content-type', 'range', 'user-agent']);

/** Why a request may be sent twice: it only reads, or the vendor runs each idempotency key once. */
export type Repeatable = 'read' | 'keyed' | 'never';

/** One request of a chain, with no credential on it. */
export interface Hop {
  outgoing: Outgoing;
  repeatable: Repeatable;
  /** The chain has never left the origin that it began at, so the credential may go on. */
  isHome: boolean;
  /** The requests before it. */
  trail: string[];
}

export interface Redirect {
  status: number;
  location: string | undefined;
}

/** The request that follows a redirect, or why none may. The reason quotes no URL. Undefined for any other answer. */
export function hopAfter(
  { outgoing, repeatable, isHome, trail }: Hop,
  { status, location }: Redirect,
  connection: Pick<Connection, 'baseUrl' | 'hosts'>,
  scrubberOf: () => Scrubber | undefined,
): Hop | string | undefined {
  if (!REDIRECTING.has(status)) return undefined;
  const from = outgoing.origin + outgoing.path;
  const url = location !== undefined && URL.canParse(location, from) ? new URL(location, from) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    return 'it has no usable address';
  const { origin } = url;
  const path = url.pathname + url.search;
  const staysHome = isHome && origin === outgoing.origin;
  if (origin !== outgoing.origin && !allowsOrigin(connection, origin))
    return 'it leads outside the connection\'s "hosts"';
  if (url.protocol === 'http:' && from.startsWith('https:')) return 'it leads from https to http';
  if (!staysHome && (scrubberOf()?.text(url.href) ?? url.href) !== url.href)
    return 'it would show the credential to another host';

  const method = methodAfter(status, outgoing.method, repeatable, staysHome);
  if (method === undefined) return 'that could repeat its effect';
  const visited = [...trail, `${outgoing.method} ${from}`];
  if (visited.includes(`${method} ${origin}${path}`)) return 'it leads round in a circle';
  if (visited.length > REDIRECTS_MAX) return `it comes after ${REDIRECTS_MAX} others`;

  const isResent = method === outgoing.method;
  const headers = Object.entries(outgoing.headers).filter(
    ([name]) => (staysHome || PUBLIC_HEADERS.has(name)) && (isResent || !name.startsWith('content-')),
  );
  return {
    outgoing: {
      origin,
      path,
      method,
      headers: Object.fromEntries(headers),
      body: isResent ? outgoing.body : undefined,
    },
    repeatable: isResent ? repeatable : 'read',
    isHome: staysHome,
    trail: visited,
  };
}

function methodAfter(
  status: number,
  method: string,
  repeatable: Repeatable,
  staysHome: boolean,
): string | undefined {
  // A GET that has an effect could have it again at the new address.
  if (method === 'GET' || method === 'HEAD') return repeatable === 'read' ? method : undefined;
  // The work is done, and its result is there to be fetched.
  if (status === 303) return 'GET';
  // A 307 says that the work is not done, but only the vendor's key makes that certain.
  const mayResend = repeatable === 'read' || (repeatable === 'keyed' && staysHome);
  return mayResend && (status === 307 || status === 308) ? method : undefined;
}
