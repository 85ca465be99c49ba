import { type ConnectionAuth, FRAMING_HEADERS } from '#libs/contracts';
import type { ConnectionDraft } from './schema/connection.js';
import type { Place } from './yaml/place.js';

/** The header that carries a connection's secret, in lower case. */
export function credentialHeaderOf(auth: ConnectionAuth | ConnectionDraft['auth']): string | undefined {
  if (!auth || auth.scheme === 'query') return undefined;
  return auth.scheme === 'header' ? auth.name.toLowerCase() : 'authorization';
}

/** Gives a connection's fixed headers, and checks them and the credential's header. */
export function headersOf(connection: Place, { auth, headers }: ConnectionDraft): Record<string, string> {
  const credential = credentialHeaderOf(auth);
  if (credential && FRAMING_HEADERS.has(credential))
    connection.at('auth', 'name').problem(`the gateway sets "${credential}" itself`);

  const fixed = new Map<string, string>();
  for (const [written, value] of Object.entries(headers ?? {})) {
    const name = written.toLowerCase();
    const key = connection.at('headers').keyOf(written);
    if (name === credential) key.problem(`"${name}" already carries the secret of "auth"`);
    else if (name === 'authorization')
      key.problem('headers are stored in the clear; put a credential in "auth"');
    else if (FRAMING_HEADERS.has(name)) key.problem(`the gateway sets "${name}" itself`);
    else if (fixed.has(name))
      key.problem(`"${name}" is given twice; case makes no difference in a header name`);
    if (/\$\{\w+\}/.test(value))
      connection.at('headers', written).warn('variables are not filled in, so this is sent as written');
    fixed.set(name, value.trim());
  }
  return Object.fromEntries(fixed);
}
