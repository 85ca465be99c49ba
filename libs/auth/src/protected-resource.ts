import type { IncomingHttpHeaders } from 'node:http';
import { type Audience, Refusal, type SignIn } from '#libs/contracts';
import { InsufficientScope } from './access-token.js';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

/**
 * The origin that the caller used. The caller can make this anything, so it only describes the
 * gateway back to that caller. Audiences never come from it.
 */
export function originAskedFor(headers: IncomingHttpHeaders): string {
  const first = (name: string): string | undefined => headers[name]?.toString().split(',')[0]?.trim();
  const host = first('x-forwarded-host') ?? headers.host ?? '';
  const url = URL.parse(`${first('x-forwarded-proto') === 'https' ? 'https' : 'http'}://${host}`);
  if (url && /^[\w.:[\]-]+$/.test(host)) return url.origin;
  throw new Refusal('invalid_request', 'The Host or X-Forwarded-Host header is not a host.');
}

/** RFC 9728. */
export function metadataOf(resource: string, { issuer, clientId }: SignIn, { scopes }: Audience): object {
  return {
    resource,
    resource_name: 'Counterfoil',
    authorization_servers: [issuer],
    bearer_methods_supported: ['header'],
    scopes_supported: scopes.length > 0 ? scopes : undefined,
    counterfoil_client_id: clientId,
  };
}

/** The `WWW-Authenticate` of a refusal, if signing in could mend it. `offered` says that a credential was sent. */
export function challengeOf(
  refusal: Refusal,
  metadataUrl: string,
  { scopes }: Audience,
  offered: boolean,
): string | undefined {
  const lacksScope = refusal instanceof InsufficientScope;
  if (!lacksScope && refusal.body.code !== 'unauthorized') return undefined;
  const parameters = [
    offered && `error="${lacksScope ? 'insufficient_scope' : 'invalid_token'}"`,
    `resource_metadata="${metadataUrl}"`,
    scopes.length > 0 && `scope="${scopes.join(' ')}"`,
  ];
  return `Bearer ${parameters.filter(Boolean).join(', ')}`;
}
