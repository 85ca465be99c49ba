import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

export interface Certified {
  cert: string;
  key: string;
}

/** Has `openssl` make a certificate for `localhost`, or with no issuer a CA. Gives the paths. */
export async function certify(folder: string, name: string, issuer?: Certified): Promise<Certified> {
  const [cert, key] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  const request = join(folder, `${name}.csr`);
  const openssl = (words: string, ...more: string[]) =>
    promisify(execFile)('openssl', [...words.split(' '), ...more]);
  const subject = `req -nodes -newkey rsa:2048 -subj /CN=${issuer ? 'localhost' : name}`;
  if (issuer) {
    await openssl(subject, '-keyout', key, '-out', request);
    await openssl(
      'x509 -req -sha256 -set_serial 1',
      '-in',
      request,
      '-CA',
      issuer.cert,
      '-CAkey',
      issuer.key,
      '-out',
      cert,
    );
  } else {
    await openssl(`${subject} -x509 -addext keyUsage=keyCertSign`, '-keyout', key, '-out', cert);
  }
  return { cert, key };
}

/** The settings of a Redis that speaks TLS, and wants a client certificate from the same CA. */
export function tlsConfigOf(ca: Certified, server: Certified): Record<string, string> {
  return {
    'tls-cert-file': server.cert,
    'tls-key-file': server.key,
    'tls-ca-cert-file': ca.cert,
    'tls-cluster': 'yes',
    'tls-replication': 'yes',
  };
}
