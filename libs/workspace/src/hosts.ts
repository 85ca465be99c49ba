import type { Place } from './yaml/place.js';

const HOST = /^(https?:\/\/)?(\*\.(?=[^.]+\.[^.]))?([^\s/\\?#@*{}]+)\/?$/i;

/** The origin that an entry of `hosts` stands for. A bare host is reached over HTTPS. */
export function originOf(written: string): string | undefined {
  const [, scheme = 'https://', wildcard = '', host] = HOST.exec(written) ?? [];
  if (host === undefined || !URL.canParse(scheme + host)) return undefined;
  const url = new URL(scheme + host);
  // `%2A` is read as a star, and the end of an address is no domain.
  if (url.host.includes('*') || (wildcard && /^[\d.]+$|^\[/.test(url.hostname))) return undefined;
  return `${url.protocol}//${wildcard}${url.host}`;
}

export const HOST_EXPECTED =
  'expected a host with no path, such as files.example.com, *.example.com or http://host:8080';

export function hostsOf(place: Place, written: string[], warnsOfHttp: boolean): string[] {
  const origins = written.flatMap((each, at) => {
    const origin = originOf(each);
    if (!origin) place.at(at).problem(HOST_EXPECTED);
    else if (warnsOfHttp && origin.startsWith('http:'))
      place.at(at).warn('the secret would cross the network unencrypted; use https://');
    return origin ?? [];
  });
  return [...new Set(origins)];
}
