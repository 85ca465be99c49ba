import { Redis } from 'ioredis';

export interface HostPort {
  host: string;
  port: number;
}

export type Endpoint = HostPort | { path: string };

/** What a `REDIS_URL` says. */
export interface Address {
  /** The URL with its first host alone, from which the client takes the rest. */
  url: string;
  endpoints: [Endpoint, ...Endpoint[]];
  secure: boolean;
  db: number;
  username?: string;
  password?: string;
  family?: number;
}

const PARTS = /^(rediss?:\/\/(?:[^/?#]*@)?)([^/?#]*)(.*)$/s;
const MALFORMED = 'is not a valid URL. Percent-encode any of / ? # % in its password';

/** Reads a URL that may list several hosts. No error repeats any of it, as it may hold a password. */
export function parseAddress(text: string): Address {
  if (text.startsWith('/')) return parseOne(text);
  const [, head, hosts = '', tail = ''] = PARTS.exec(text) ?? [];
  if (!head) throw new Error('must be redis://…, rediss://… or the path of a socket');
  // The start of such a password would be taken for the host, and printed.
  if (/^[^=]*@/.test(tail)) throw new Error(MALFORMED);
  const [first = '', ...others] = hosts.split(',');
  if (others.length > 0 && [first, ...others].includes('')) throw new Error('lists an empty host');
  const address = parseOne(head + first + tail);
  address.endpoints.push(...others.flatMap((host) => parseOne(head + host + tail).endpoints));
  return address;
}

function parseOne(url: string): Address {
  let client: Redis;
  try {
    client = new Redis(url, { lazyConnect: true });
  } catch {
    throw new Error(MALFORMED);
  }
  const { path, host = 'localhost', port = 6379, tls, db = 0, username, password, family } = client.options;
  const endpoint = path ? { path } : { host, port };
  return { url, endpoints: [endpoint], secure: Boolean(tls), db, username, password, family };
}

export function nameOf(endpoint: Endpoint): string {
  return 'path' in endpoint ? endpoint.path : `${endpoint.host}:${endpoint.port}`;
}
