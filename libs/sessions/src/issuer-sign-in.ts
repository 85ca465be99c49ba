import { createHmac } from 'node:crypto';
import { bulkhead, type BulkheadPolicy, isBulkheadRejectedError } from 'cockatiel';
import { EncryptJWT, jwtDecrypt } from 'jose';
import { LRUCache } from 'lru-cache';
import * as oauth from 'oauth4webapi';
import { fetch, type RequestInit } from 'undici';
import type { People } from '#libs/admin';
import type { AccessTokens, IssuerKeys } from '#libs/auth';
import {
  type AdminSignIn,
  CONSOLE_PATH,
  type Logger,
  messageOf,
  NotReady,
  Refusal,
  type SignIn,
} from '#libs/contracts';
import type { Opened, Sessions } from './sessions.js';

/** How long someone may spend at the issuer. */
export const SIGN_IN_MS = 10 * 60_000;
const ANSWER_TIMEOUT_MS = 10_000;
const METADATA_FRESH_MS = 5 * 60_000;
const FAILURE_KEPT_MS = 1000;
const REDEEMING_MAX = 8;
const WAITING_MAX = 32;

type Terms = SignIn & { clientId: string; admin: AdminSignIn };

/** A sign-in under way. The browser holds it, encrypted, so a stranger who begins one stores nothing here. */
interface Pending {
  format: 1;
  workspace: string;
  issuer: string;
  redirectUri: string;
  resource: string;
  verifier: string;
  state: string;
  nonce: string;
  next?: string;
}

interface SignInDeps {
  people: People;
  sessions: Sessions;
  accessTokens: AccessTokens;
  issuerKeys: IssuerKeys;
  serviceSecret: string;
  log: Logger;
}

/** The authorization code flow, as the workspace's public client. Its access token is judged as a bearer's is. */
export class IssuerSignIn {
  private readonly servers = new LRUCache<string, Promise<oauth.AuthorizationServer>>({
    max: 1024,
    ttl: METADATA_FRESH_MS,
  });
  /** By workspace. Anyone can bring a made-up code, and each costs a request to the issuer. */
  private readonly turns = new LRUCache<string, BulkheadPolicy>({
    max: 1024,
    memoMethod: () => bulkhead(REDEEMING_MAX, WAITING_MAX),
  });
  private readonly key: Buffer;

  constructor(private readonly deps: SignInDeps) {
    this.key = createHmac('sha256', deps.serviceSecret).update('console sign-in').digest();
  }

  /** Undefined unless people can sign in to this workspace's console. */
  async termsOf(workspace: string): Promise<Terms | undefined> {
    const signIn = (await this.deps.people.rosterNamed(workspace))?.signIn;
    return signIn?.admin && signIn.clientId ? (signIn as Terms) : undefined;
  }

  /** Gives the issuer's page, and what the browser must bring back. */
  async begin(workspace: string, origin: string, next?: string): Promise<{ url: string; pending: string }> {
    const terms = await this.termsOf(workspace);
    if (!terms)
      throw new Refusal(
        'not_found',
        'No workspace of that name has "sign_in.admin" and "sign_in.client_id".',
      );
    const url = new URL((await this.serverOf(terms)).authorization_endpoint ?? '');
    const pending: Pending = {
      format: 1,
      workspace,
      issuer: terms.issuer,
      // One for each workspace, or a workspace's issuer could pass people on to another's, and be sent their code.
      redirectUri: `${origin}${CONSOLE_PATH}/${workspace}/callback`,
      resource: resourceOf(terms.admin, `${origin}/admin/v1/workspaces/${workspace}`),
      verifier: oauth.generateRandomCodeVerifier(),
      state: oauth.generateRandomState(),
      nonce: oauth.generateRandomNonce(),
      next,
    };
    const parameters = {
      client_id: terms.clientId,
      redirect_uri: pending.redirectUri,
      resource: pending.resource,
      scope: [...new Set(['openid', ...terms.admin.audience.scopes])].join(' '),
      response_type: 'code',
      code_challenge: await oauth.calculatePKCECodeChallenge(pending.verifier),
      code_challenge_method: 'S256',
      state: pending.state,
      nonce: pending.nonce,
    };
    for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
    const sealed = new EncryptJWT({ pending })
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .setExpirationTime(new Date(Date.now() + SIGN_IN_MS));
    return { url: url.href, pending: await sealed.encrypt(this.key) };
  }

  /** `callback` is the path and query that the issuer sent the browser to. */
  async finish(sealed: string | undefined, origin: string, callback: string): Promise<Opened> {
    const pending = await jwtDecrypt<{ pending: Pending }>(sealed ?? '', this.key).then(
      ({ payload }) => payload.pending,
      () => undefined,
    );
    const terms = pending && (await this.termsOf(pending.workspace));
    const back = URL.parse(callback, origin);
    if (
      !pending ||
      terms?.issuer !== pending.issuer ||
      back?.searchParams.get('state') !== pending.state ||
      back.origin + back.pathname !== pending.redirectUri
    )
      throw new Refusal('unauthorized', 'This sign-in began elsewhere, or too long ago. Sign in again.');
    const token = await this.turns
      .memo(pending.workspace)
      .execute(() => this.redeem(terms, pending, back))
      .catch((error: unknown) => {
        if (!isBulkheadRejectedError(error)) throw error;
        throw new Refusal('overloaded', 'Too many sign-ins are waiting for the issuer. Try again shortly.');
      });
    const bearer = await this.deps.accessTokens.verify(token, terms, terms.admin.audience);
    return this.deps.sessions.openByIssuer(pending.workspace, terms, bearer, pending.next);
  }

  private async redeem(terms: Terms, pending: Pending, back: URL): Promise<string> {
    const as = [await this.serverOf(terms), { client_id: terms.clientId }] as const;
    try {
      const response = await oauth.authorizationCodeGrantRequest(
        ...as,
        oauth.None(),
        oauth.validateAuthResponse(...as, back, pending.state),
        pending.redirectUri,
        pending.verifier,
        { ...this.optionsFor(terms), additionalParameters: { resource: pending.resource } },
      );
      const checks = { expectedNonce: pending.nonce, requireIdToken: true };
      return (await oauth.processAuthorizationCodeResponse(...as, response, checks)).access_token;
    } catch (error) {
      if (error instanceof Refusal) throw error;
      // The library's errors carry whole answers, tokens included, so only their words are passed on.
      const said =
        error instanceof oauth.ResponseBodyError || error instanceof oauth.AuthorizationResponseError
          ? `The issuer said: ${[error.error, error.error_description].filter(Boolean).join(': ')}`
          : `The issuer's answer is not good: ${messageOf(error)}`;
      throw new Refusal('unauthorized', `The sign-in failed. ${said.slice(0, 300)}`);
    }
  }

  private serverOf(terms: Terms): Promise<oauth.AuthorizationServer> {
    const id = JSON.stringify([terms.issuer, terms.allowPrivate]);
    const known = this.servers.get(id);
    if (known) return known;
    const server: Promise<oauth.AuthorizationServer> = this.discover(terms).catch((error: unknown) => {
      // Anyone can begin a sign-in, and the issuer must not be flooded for it.
      this.servers.delete(id);
      this.servers.set(id, server, { ttl: FAILURE_KEPT_MS });
      throw error instanceof Refusal ? error : this.outage(terms, error);
    });
    this.servers.set(id, server);
    return server;
  }

  private async discover(terms: Terms): Promise<oauth.AuthorizationServer> {
    const issuer = new URL(terms.issuer);
    const response = await oauth.discoveryRequest(issuer, this.optionsFor(terms));
    const server = await oauth.processDiscoveryResponse(issuer, response);
    // The console opens this address, so it must never be a script.
    const page = URL.parse(server.authorization_endpoint ?? '');
    if (page?.protocol === 'https:' || (terms.allowPrivate && page?.protocol === 'http:')) return server;
    throw new Error('its metadata has no https:// authorization_endpoint');
  }

  private optionsFor(terms: Terms) {
    const dispatcher = this.deps.issuerKeys.dispatcherFor(terms);
    return {
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- it is marked so only to stand out
      [oauth.allowInsecureRequests]: terms.allowPrivate,
      signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
      [oauth.customFetch]: async (url: string, init: object): Promise<Response> => {
        try {
          const response = await fetch(url, { ...(init as RequestInit), dispatcher });
          // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- the library takes undici's
          if (response.status < 500) return response;
          await response.body?.cancel();
          throw new Error(`it answered ${response.status}`);
        } catch (error) {
          throw this.outage(terms, (error as Error).cause ?? error);
        }
      },
    };
  }

  private outage({ issuer }: Terms, error: unknown): NotReady {
    this.deps.log.error({ issuer, cause: messageOf(error) }, 'an issuer cannot be used to sign in');
    return new NotReady("the workspace's issuer cannot be used, and control's log has the cause");
  }
}

/** The RFC 8707 resource to ask for. The console may be reached at another address than the audience names. */
function resourceOf({ audience: { names } }: AdminSignIn, own: string): string {
  return names.includes(own) ? own : (names.find((name) => URL.canParse(name)) ?? own);
}
