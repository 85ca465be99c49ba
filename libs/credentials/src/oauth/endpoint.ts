import * as oauth from 'oauth4webapi';
import { z } from 'zod';
import type { Authorization } from '#libs/contracts';
import type { Answer, Egress, Exchange } from '#libs/egress';
import { Plaintext } from '#libs/vault/unwrap';
import { NoCredential } from '../secret.js';
import type { Client } from './client.js';
import type { Tokens } from './tokens.js';

export const TOKEN_TIMEOUT_MS = 15_000;
const TOKEN_LENGTH_MAX = 16 * 1024;
const LIFETIME_SECONDS_MAX = 10 * 365 * 24 * 60 * 60;

export type Asking =
  | { grant: 'client_credentials' }
  | { grant: 'refresh_token'; token: Plaintext }
  | ({ grant: 'authorization_code' } & Authorization);

export type Issue =
  | { kind: 'issued'; tokens: Tokens }
  /** The code or the refresh token is no good, and never will be. */
  | { kind: 'dead'; cause: string }
  /** Tokens may have been issued, and the refresh token spent. */
  | { kind: 'lost'; cause: string }
  | { kind: 'refused'; fault: NoCredential };

// Looser than oauth4webapi's own check, which a vendor's odd token_type or ID token fails. By then the old
// refresh token is spent, so to refuse the answer would be to lose the grant.
const Token = z.string().max(TOKEN_LENGTH_MAX);
const Issued = z.object({
  access_token: Token.regex(/^[\x20-\x7e]+$/),
  refresh_token: Token.min(1).optional().catch(undefined),
  expires_in: z.coerce.number().positive().max(LIFETIME_SECONDS_MAX).optional().catch(undefined),
});

/** Only a word that we know is repeated: the rest of an error could echo a token. */
const DEAD_GRANT = ['invalid_grant', 'bad_refresh_token', 'invalid_refresh_token', 'bad_verification_code'];
const BAD_CLIENT = [
  ...['invalid_client', 'unauthorized_client', 'incorrect_client_credentials', 'access_denied'],
  ...['invalid_request', 'invalid_scope', 'invalid_target', 'unsupported_grant_type'],
];
const Refused = z.object({ error: z.enum([...DEAD_GRANT, ...BAD_CLIENT]) });
const AnyRefusal = z.object({ error: z.string() });

/** Asks the token endpoint once, through the guarded egress. */
export async function askForTokens(egress: Egress, client: Client, asking: Asking): Promise<Issue> {
  const { headers, body } = await requestOf(client, asking);
  const { origin, pathname, search } = new URL(client.auth.tokenUrl);
  const obtainedAt = Date.now();
  const exchange: Exchange = await egress.send(
    { baseUrl: origin, headers: {}, allowPrivate: client.allowPrivate, timeoutMs: TOKEN_TIMEOUT_MS },
    { method: 'POST', target: pathname + search, headers, body },
    undefined,
    // Not even a drain cuts this short: its answer may hold the only refresh token.
    new AbortController().signal,
  );
  if (exchange.kind === 'unknown') return { kind: 'lost', cause: exchange.reason };
  if (exchange.kind === 'not_sent') {
    const reason = `the token endpoint of ${client.owner.connection} was not reached: ${exchange.reason}`;
    return exchange.code === 'address_refused'
      ? { kind: 'refused', fault: new NoCredential(reason, 'An operator must mend it.', exchange.code) }
      : { kind: 'refused', fault: new NoCredential(reason, 'Try again shortly.', 'vendor_unreachable') };
  }

  const said = saidIn(exchange);
  const isSuccess = exchange.status >= 200 && exchange.status < 300;
  const issued = isSuccess ? Issued.safeParse(said).data : undefined;
  if (issued) {
    const { access_token: access, refresh_token: refresh, expires_in: seconds } = issued;
    const kept = asking.grant === 'refresh_token' ? asking.token : undefined;
    const tokens = {
      access: new Plaintext(access),
      refresh: refresh === undefined ? kept : new Plaintext(refresh),
      expiresAt: seconds && obtainedAt + Math.round(seconds * 1000),
    };
    return { kind: 'issued', tokens: { format: 1, fingerprint: client.fingerprint, obtainedAt, ...tokens } };
  }
  // GitHub and Slack refuse with a 200.
  const error = Refused.safeParse(said).data?.error;
  if (error && DEAD_GRANT.includes(error) && asking.grant !== 'client_credentials')
    return { kind: 'dead', cause: `the vendor answered ${error}` };
  if (isSuccess && !AnyRefusal.safeParse(said).success)
    return { kind: 'lost', cause: exchange.bodyFault ?? 'its answer held no token' };
  return { kind: 'refused', fault: faultOf(client, exchange, error) };
}

function faultOf({ owner }: Client, { status, retryAfterMs }: Answer, error?: string): NoCredential {
  const reason = `the token endpoint of ${owner.connection} answered ${error ?? status}`;
  return status >= 500 || status === 429 || status === 408
    ? new NoCredential(reason, 'Try again shortly.', 'vendor_unreachable', retryAfterMs)
    : new NoCredential(reason, 'An operator must check its "auth" and its client secret.');
}

function saidIn({ result }: Answer): unknown {
  if (result?.encoding === 'json') return JSON.parse(result.body);
  return result?.encoding === 'text' ? Object.fromEntries(new URLSearchParams(result.body)) : undefined;
}

/** Has oauth4webapi build the request, and takes it in place of the library's own `fetch`. */
async function requestOf(
  client: Client,
  asking: Asking,
): Promise<{ headers: Record<string, string>; body: string }> {
  const { tokenUrl, scopes, params } = client.auth;
  let request = { headers: {}, body: '' };
  const options: oauth.TokenEndpointRequestOptions = {
    // The library would refuse http://, which `apply` warns of as it does for `base_url`.
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- marked so only to stand out
    [oauth.allowInsecureRequests]: true,
    [oauth.customFetch]: (_url, { headers, body }) => {
      request = { headers: { ...headers, 'user-agent': 'counterfoil' }, body: body.toString() };
      return Promise.resolve(new Response());
    },
  };
  // RFC 8707, which MCP requires, has it in every token request.
  if (params.resource !== undefined) options.additionalParameters = { resource: params.resource };
  const server = { issuer: tokenUrl, token_endpoint: tokenUrl };
  const parties = [server, { client_id: client.id }, authenticationOf(client)] as const;
  switch (asking.grant) {
    case 'client_credentials': {
      const scope: Record<string, string> = scopes.length > 0 ? { scope: scopes.join(' ') } : {};
      await oauth.clientCredentialsGrantRequest(...parties, { ...params, ...scope }, options);
      return request;
    }
    case 'refresh_token':
      await oauth.refreshTokenGrantRequest(...parties, asking.token.reveal(), options);
      return request;
    case 'authorization_code': {
      const { code, redirectUri, codeVerifier } = asking;
      // Whoever began the login has checked `state` and `iss`.
      const callback = oauth.validateAuthResponse(server, parties[1], new URLSearchParams({ code }));
      await oauth.authorizationCodeGrantRequest(...parties, callback, redirectUri, codeVerifier, options);
      return request;
    }
  }
}

function authenticationOf({ id, secret, auth }: Client): oauth.ClientAuth {
  if (!secret) return oauth.None();
  if (auth.clientAuth === 'body') return oauth.ClientSecretPost(secret.reveal());
  // The library's own also escapes "-", "_" and ".", which many vendors do not undo.
  const pair = [id, secret.reveal()].map((part) => encodeURIComponent(part.toWellFormed())).join(':');
  return (_server, _client, _body, headers) => headers.set('authorization', `Basic ${btoa(pair)}`);
}
