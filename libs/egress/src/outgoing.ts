import { unescape } from 'node:querystring';
import { type Connection, type FixedAuth, oncePer, type VendorRequest } from '#libs/contracts';

/** A request with its credential on. It must never be logged. */
export interface Outgoing {
  origin: string;
  path: string;
  method: string;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

/** These say where a request goes and where it ends, which no argument may decide. */
const TRANSPORT_HEADERS = new Set([
  'host',
  'content-length',
  'transfer-encoding',
  'connection',
  'keep-alive',
  'upgrade',
  'expect',
]);

/** A connection or a model provider. */
export type Destination = Pick<Connection, 'baseUrl' | 'headers' | 'allowPrivate' | 'timeoutMs'>;

const baseOf = oncePer(({ baseUrl }: Destination) => partsOf(baseUrl));

function partsOf(url: string): { origin: string; prefix: string; query: string } {
  const { origin, pathname, search } = new URL(url);
  return { origin, prefix: pathname.replace(/\/+$/, ''), query: search.slice(1) };
}

/** The connection's headers win over the call's. The target is never parsed, which would normalise it. */
export function outgoingOf(connection: Destination, request: VendorRequest): Outgoing {
  const { origin, prefix, query } = request.server ? partsOf(request.server) : baseOf(connection);
  const headers: Record<string, string> = { 'user-agent': 'counterfoil' };
  for (const [name, value] of Object.entries(request.headers)) {
    if (!TRANSPORT_HEADERS.has(name)) headers[name] = value;
  }
  Object.assign(headers, connection.headers);
  const path = prefix + request.target + (query && (request.target.includes('?') ? '&' : '?') + query);
  return { origin, path, method: request.method, headers, body: request.body };
}

/** Puts the credential in place of anything of its name. False where a header cannot carry it. */
export function addCredential(outgoing: Outgoing, auth: FixedAuth, secret: string): boolean {
  switch (auth.scheme) {
    case 'bearer':
      return setHeader(outgoing, 'authorization', `Bearer ${secret}`);
    case 'basic':
      return setHeader(outgoing, 'authorization', `Basic ${basicToken(auth.username, secret)}`);
    case 'header':
      return setHeader(outgoing, auth.name.toLowerCase(), (auth.prefix ?? '') + secret);
    case 'query':
      outgoing.path = withParameter(outgoing.path, auth.name, secret);
      return true;
  }
}

export function basicToken(username: string | undefined, secret: string): string {
  return Buffer.from(username === undefined ? secret : `${username}:${secret}`).toString('base64');
}

function setHeader({ headers }: Outgoing, name: string, value: string): boolean {
  headers[name] = value;
  return /^[\x20-\x7e]+$/.test(value);
}

function withParameter(path: string, name: string, value: string): string {
  const pair = `${encodeURIComponent(name)}=${encodeURIComponent(value.toWellFormed())}`;
  const queryAt = path.indexOf('?') + 1;
  if (queryAt === 0) return `${path}?${pair}`;
  const others = path
    .slice(queryAt)
    .split('&')
    .filter((other) => other !== '' && !setsParameter(other, name));
  return path.slice(0, queryAt) + [...others, pair].join('&');
}

// Some servers ignore a name's case, and some read `name[x]` as a value for `name`.
function setsParameter(pair: string, name: string): boolean {
  const given = unescape(pair.replace(/=.*/, '').replaceAll('+', ' ')).toLowerCase();
  return `${given}[`.startsWith(`${name.toLowerCase()}[`);
}
