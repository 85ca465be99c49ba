import ipaddr from 'ipaddr.js';
import type { ConnectionDraft } from './schema/connection.js';
import type { Place } from './yaml/place.js';

/** Gives `base_url` in its normal form. No message repeats it, since any part may hold a credential. */
export function baseUrlOf(place: Place, { base_url: written, allow_private, auth }: ConnectionDraft): string {
  if (written === undefined) return '';
  const url = /^https?:\/\/[^\s/\\]/i.test(written) && URL.canParse(written) ? new URL(written) : undefined;
  if (!url) {
    place.problem('expected an http:// or https:// URL, such as https://api.example.com/v1');
    return '';
  }
  if (url.username || url.password) place.problem('must not hold a user name or password; use "auth"');
  if (/^[^#]*\?/.test(written))
    place.problem('must not have a query; for an API key use "auth" with "scheme: query"');
  if (written.includes('#')) place.problem('must not have a fragment');
  if (/[{}]/.test(written)) place.problem('variables are not filled in; write the whole URL');
  else if (/[\s\\]/.test(written)) place.problem('must not hold a space, line break or backslash');

  if (!allow_private && isPrivateHost(url.hostname))
    place.warn('calls to this loopback or private address are refused without "allow_private: true"');
  else if (!allow_private && auth && url.protocol === 'http:')
    place.warn('the secret would cross the network unencrypted; use https://');
  return url.origin + url.pathname.replace(/\/+$/, '');
}

/** Judges by spelling alone. Dispatch checks the address that it really dials. */
function isPrivateHost(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$|\.$/g, '');
  if (ipaddr.isValid(host)) return ipaddr.process(host).range() !== 'unicast';
  return host === 'localhost' || host.endsWith('.localhost');
}
