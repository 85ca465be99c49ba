import { unescape } from 'node:querystring';
import { allowsOrigin, type Connection } from '#libs/contracts';

/** A worker broke a rule. The message completes "the worker …", and quotes nothing that the worker sent. */
export class Breach extends Error {}

const URL_LENGTH_MAX = 8192;
const PARTS = /^(https?:\/\/[^/?@]+)?(\/[^?]*)?(\?.*)?$/i;
/** What RFC 3986 allows unencoded, less "#". Brackets are common in queries. */
const SPELLING = /^(?:[\w.~!$&'()*+,;=:@/?[\]-]|%[\da-f]{2})+$/i;
/** A proxy and the server behind it may each decode a path. */
const DECODINGS = 3;

export interface Address {
  /** Absent for an address under `base_url`. */
  server?: string;
  /** Follows `server` or `base_url`, as the worker spelt it. */
  path: string;
  /** With its "?". */
  query: string;
  /** As the workspace spells it. */
  host: string;
}

/** Where a planned URL leads. Throws `Breach` unless that is under `base_url`, or on one of `hosts`. */
export function addressOf(
  { baseUrl, hosts = [] }: Pick<Connection, 'baseUrl' | 'hosts'>,
  url: string,
): Address {
  const parts = url.length <= URL_LENGTH_MAX && SPELLING.test(url) ? PARTS.exec(url) : null;
  const [, written, path = '/', query = ''] = parts ?? [];
  if (!parts || (written !== undefined && !URL.canParse(written)))
    throw new Breach('planned a URL that is not an encoded path or http(s) address with no user or fragment');
  if (climbs(path)) throw new Breach('planned a path with an empty, "." or ".." segment');

  const base = new URL(baseUrl);
  if (written === undefined) return { path, query, host: base.host };
  const { origin } = new URL(written);
  if (`${origin}${path}/`.startsWith(`${baseUrl}/`))
    return { path: (origin + path).slice(baseUrl.length), query, host: base.host };
  // `%2A` would be read as a star, and so match a wildcard's own spelling.
  const listed = origin.includes('*')
    ? undefined
    : hosts.find((host) => allowsOrigin({ baseUrl: '', hosts: [host] }, origin));
  if (listed === undefined)
    throw new Breach('planned a URL outside the connection\'s "base_url" and "hosts"');
  return { server: origin, path, query, host: listed.replace(/^https?:\/\//, '') };
}

/** Whether some server could resolve the path to another. */
function climbs(path: string): boolean {
  if (path.includes('//')) return true;
  let read = path;
  for (let times = 0; times < DECODINGS; times++) read = unescape(read);
  return /[/\\]\.\.?\s*($|[/\\;?#\0])/.test(read);
}
