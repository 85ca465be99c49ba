import { unescape } from 'node:querystring';
import { type AwsAuth, isS3 } from '#libs/contracts';
import type { Outgoing } from '#libs/egress';
import type { AwsKeys } from './keys.js';

const PAYLOAD_HASH = 'x-amz-content-sha256';
const SIGNERS_OWN = ['authorization', 'x-amz-date', 'x-amz-security-token', PAYLOAD_HASH];
const WANT_PAYLOAD_HASH = new Set(['glacier', 'aoss']);

let library: ReturnType<typeof load> | undefined;
const load = () => Promise.all([import('@smithy/signature-v4'), import('@smithy/hash-node')]);

/** Signs a request with Signature Version 4, in place. Its path and query are respelt as they are signed. */
export async function signForAws(
  outgoing: Outgoing,
  { region, service }: Pick<AwsAuth, 'region' | 'service'>,
  credentials: AwsKeys,
  signingDate = new Date(),
): Promise<void> {
  const [{ SignatureV4, clearCredentialCache }, { Hash }] = await (library ??= load());
  const forS3 = isS3(service);
  const [, written = '', search = ''] = /^([^?]*)\??(.*)$/s.exec(outgoing.path) ?? [];
  const path = (forS3 ? s3PathOf(written) : written) || '/';
  const pairs = search.split('&').filter(Boolean).map(pairOf);
  const query = new Map<string, string[]>();
  for (const [name, value = ''] of pairs) query.set(name, [...(query.get(name) ?? []), value]);

  const { protocol, host, hostname } = new URL(outgoing.origin);
  const headers = Object.fromEntries(
    Object.entries(outgoing.headers).filter(([name]) => !SIGNERS_OWN.includes(name)),
  );
  const signer = new SignatureV4({
    credentials,
    region,
    service,
    sha256: Hash.bind(null, 'sha256'),
    // S3 signs the path as it is sent. Every other service normalises it, and encodes it a second time.
    uriEscapePath: !forS3,
    applyChecksum: forS3 || WANT_PAYLOAD_HASH.has(service) || PAYLOAD_HASH in outgoing.headers,
  });
  const request = {
    method: outgoing.method,
    protocol,
    hostname,
    path: forS3 ? path.replaceAll('%2F', '/') : path,
    query: Object.fromEntries(query),
    headers: { ...headers, host },
    body: outgoing.body,
  };
  // The library would keep the signing key and the session token.
  const signed = await signer.sign(request, { signingDate }).finally(clearCredentialCache);

  for (const name of SIGNERS_OWN) if (signed.headers[name]) headers[name] = signed.headers[name];
  outgoing.headers = headers;
  const respelt = pairs.map((pair) => pair.map(encode).join('=')).join('&');
  outgoing.path = respelt ? `${path}?${respelt}` : path;
}

/** S3 reads "%2F" as "/", and the official clients send the latter. */
function s3PathOf(path: string): string {
  const segments = path.split('/').map((segment) => {
    const parts = unescape(segment).split('/');
    // A proxy on the way could resolve a bare dot segment, and so leave the operation's path.
    return parts.map(encode).join(parts.some((part) => /^\.\.?$/.test(part)) ? '%2F' : '/');
  });
  return segments.join('/');
}

/** A name, and its value if it has one. */
function pairOf(pair: string): [string] | [string, string] {
  const at = pair.indexOf('=');
  return at < 0 ? [unescape(pair)] : [unescape(pair.slice(0, at)), unescape(pair.slice(at + 1))];
}

/** Leaves only the unreserved characters of RFC 3986. */
function encode(text: string): string {
  return encodeURIComponent(text.toWellFormed()).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}
