import { type ConnectionAuth, isPerAgent, type OAuthClient } from '#libs/contracts';
import { baseUrlOf } from './base-url.js';
import type { ConnectionDraft } from './schema/connection.js';
import type { Place } from './yaml/place.js';

type Written = NonNullable<ConnectionDraft['auth']>;

const SET_BY_GATEWAY = new Set([
  ...['client_id', 'client_secret', 'grant_type', 'scope', 'response_type', 'redirect_uri'],
  ...['state', 'code_challenge', 'code_challenge_method'],
]);

/** A connection's `auth`, as the snapshot holds it. */
export function compileAuth(
  place: Place,
  { auth, allow_private }: ConnectionDraft,
): ConnectionAuth | undefined {
  if (auth?.scheme === 'oauth2') return compileClient(place, auth, allow_private);
  if (auth?.scheme !== 'aws_sigv4') return auth;
  const { access_key_id: accessKeyId, ...rest } = auth;
  if (accessKeyId !== undefined && isPerAgent(auth.secret))
    place.at('access_key_id').problem("each agent has its own; put it in the agent's secret");
  return { ...rest, ...(accessKeyId !== undefined && { accessKeyId }) };
}

function compileClient(
  place: Place,
  auth: Extract<Written, { scheme: 'oauth2' }>,
  allowPrivate: boolean | undefined,
): OAuthClient {
  const { secret, client_id: clientId, authorization_url: authorizationUrl } = auth;
  const grant = auth.grant ?? (authorizationUrl === undefined ? 'client_credentials' : 'authorization_code');
  if (grant === 'client_credentials') {
    if (secret === undefined) place.at('secret').problem('is missing; it names the client secret');
    for (const key of ['authorization_url', 'redirect_uri', 'issuer'] as const)
      if (auth[key] !== undefined) place.at(key).problem('is only for "grant: authorization_code"');
  } else if (authorizationUrl === undefined)
    place.at('authorization_url').problem('is missing; it is the page where a person logs in');

  const params = auth.params ?? {};
  for (const name of Object.keys(params).filter((each) => SET_BY_GATEWAY.has(each)))
    place.at('params').keyOf(name).problem(`the gateway sets "${name}" itself`);
  const hasOwnClient = isPerAgent(secret) || isPerAgent(clientId);
  if (hasOwnClient && auth.per_agent === false)
    place.at('per_agent').problem('agents with a client each cannot share tokens');

  // An endpoint may have a query, and its last slash counts. The rest is checked as a base URL is.
  const endpointAt = (key: string, url: string, allow_private: boolean | undefined): string => {
    baseUrlOf(place.at(key), { base_url: url.replace(/\?[^#]*/, ''), allow_private, auth });
    return url;
  };
  return {
    scheme: 'oauth2',
    tokenUrl: endpointAt('token_url', auth.token_url, allowPrivate),
    clientId,
    ...(secret !== undefined && { secret }),
    clientAuth: auth.client_auth ?? 'basic',
    scopes: auth.scopes ?? [],
    params,
    perAgent: auth.per_agent ?? hasOwnClient,
    ...(authorizationUrl !== undefined && {
      login: {
        // The browser goes there, and dispatch never does.
        authorizationUrl: endpointAt('authorization_url', authorizationUrl, true),
        redirectUri: auth.redirect_uri,
        issuer: auth.issuer,
      },
    }),
  };
}
