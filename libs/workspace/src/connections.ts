import { type Connection, FRAMING_HEADERS, msOf } from '#libs/contracts';
import { compileAuth } from './auth.js';
import { baseUrlOf } from './base-url.js';
import { credentialHeaderOf, headersOf } from './headers.js';
import { hostsOf } from './hosts.js';
import type { ConnectionDraft } from './schema/connection.js';
import type { Place } from './yaml/place.js';

export function compileConnection(name: string, place: Place, draft: ConnectionDraft): Connection {
  const { webhook } = draft;
  if (webhook?.scheme === 'twilio' && webhook.url === undefined)
    place.at('webhook', 'url').problem('is missing; Twilio signs the public URL that it posts to');
  const headers = headersOf(place, draft);
  const idempotency = idempotencyOf(place.at('idempotency'), draft, headers);
  const hosts = hostsOf(place.at('hosts'), draft.hosts ?? [], !!draft.auth && !draft.allow_private);
  return {
    name,
    target: 'open_api',
    tier: draft.custody === 'federated' ? 'federated' : 'native',
    ...(draft.risk === 'high' && { risk: draft.risk }),
    baseUrl: baseUrlOf(place.at('base_url'), draft),
    ...(hosts.length > 0 && { hosts }),
    ...(draft.auth && { auth: compileAuth(place.at('auth'), draft) }),
    allowPrivate: draft.allow_private ?? false,
    timeoutMs: msOf(draft.timeout ?? '30s'),
    headers,
    ...(idempotency && { idempotency }),
    ...(webhook && { webhook }),
  };
}

function idempotencyOf(
  place: Place,
  { idempotency, auth }: ConnectionDraft,
  fixed: object,
): Connection['idempotency'] {
  if (!idempotency) return undefined;
  const header = idempotency.header.toLowerCase();
  if (FRAMING_HEADERS.has(header) || header === credentialHeaderOf(auth) || Object.hasOwn(fixed, header))
    place.at('header').problem(`"${header}" is already in use, so it cannot carry a key for each call`);
  return { header, windowMs: msOf(idempotency.window) };
}
