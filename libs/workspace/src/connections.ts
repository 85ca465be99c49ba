import type { Connection } from '#libs/contracts';
import { baseUrlOf } from './base-url.js';
import { headersOf } from './headers.js';
import type { ConnectionDraft } from './schema/connection.js';
import type { Place } from './yaml/place.js';

// Edge waits 55 s for a reply, and the ring needs the rest.
const TIMEOUT_MS_MAX = 50_000;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000 };

export function compileConnection(name: string, place: Place, draft: ConnectionDraft): Connection {
  return {
    name,
    target: 'open_api',
    tier: 'native',
    baseUrl: baseUrlOf(place.at('base_url'), draft),
    ...(draft.auth && { auth: draft.auth }),
    allowPrivate: draft.allow_private ?? false,
    timeoutMs: timeoutMsOf(place.at('timeout'), draft.timeout),
    headers: headersOf(place, draft),
  };
}

function timeoutMsOf(place: Place, written = '30s'): number {
  const ms = parseInt(written, 10) * (UNIT_MS[written.replace(/^\d+/, '')] ?? 0);
  if (ms < 1 || ms > TIMEOUT_MS_MAX) place.problem(`must be from 1ms to ${TIMEOUT_MS_MAX / 1000}s`);
  return ms;
}
