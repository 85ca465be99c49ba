import type { Connection } from './snapshot.js';

/** A request with no credential on it yet. */
export interface VendorRequest {
  method: string;
  /** In place of the connection's `base_url`, for an operation on another of its hosts. */
  server?: string;
  /** Encoded path and query, to follow that URL. */
  target: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

/** Whether a connection may send to `origin`, which is spelt as `URL` spells it. */
export function allowsOrigin(
  { baseUrl, hosts = [] }: Pick<Connection, 'baseUrl' | 'hosts'>,
  origin: string,
): boolean {
  if (`${baseUrl}/`.startsWith(`${origin}/`)) return true;
  return hosts.some((host) => {
    const [scheme = '', domain] = host.split('*');
    return domain === undefined ? host === origin : origin.startsWith(scheme) && origin.endsWith(domain);
  });
}
