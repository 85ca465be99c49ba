import assert from 'node:assert/strict';
import { createHash, generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createLocalJWKSet, type JWK, type JWTPayload, jwtVerify, SignJWT } from 'jose';
import type { ClientMetadata, Configuration, default as Provider, KoaContextWithOIDC } from 'oidc-provider';
import { browse, type Page } from './browser.js';
import { IssuerStore } from './issuer-store.js';

const REDIRECT_URI = 'http://127.0.0.1/callback';
const API_SCOPES = 'read write admin';
const HOUR_S = 3600;

/** The claims of each account's tokens, by its subject. */
export type Accounts = Record<string, Record<string, unknown>>;

export interface IssuerOptions {
  accounts?: Accounts;
  /** Besides the two that every issuer has. */
  clients?: ClientMetadata[];
  configure?: (configuration: Configuration) => void;
}

export interface TokenRequest {
  grantType: string;
  clientId?: string;
  parameters: Record<string, unknown>;
  status: number;
  answer: Record<string, unknown>;
}

/** A real OpenID provider on loopback. Its access tokens are JWTs for whichever resource is asked for. */
export class Issuer {
  /** Both clients take a redirect to `/callback` on any port of 127.0.0.1. Others may register themselves. */
  static readonly CLIENT = { id: 'service', secret: 'CANARY-client-secret-5d1c' };
  static readonly PUBLIC_CLIENT_ID = 'cli';
  /** The audience of a token for which no resource was named. */
  static readonly DEFAULT_RESOURCE = 'https://api.example.com';

  accessTokenSeconds = HOUR_S;
  readonly tokenRequests: TokenRequest[] = [];
  /** The path of every request. */
  readonly paths: string[] = [];
  /** Stands before the provider, to hold a request back or answer it otherwise. */
  intercept?: (request: IncomingMessage, response: ServerResponse, pass: () => void) => unknown;

  /** Made anew by each change of key. */
  provider!: Provider;

  private keys: JWK[] = [];
  private serve?: (request: IncomingMessage, response: ServerResponse) => unknown;
  private readonly store = new IssuerStore();
  private readonly server = createServer((request, response) => {
    this.paths.push(request.url?.split('?')[0] ?? '');
    const pass = (): void => void this.serve?.(request, response);
    if (this.intercept) this.intercept(request, response, pass);
    else pass();
  });

  private constructor(
    private readonly options: IssuerOptions,
    readonly accounts = options.accounts ?? {},
  ) {}

  static async start(options: IssuerOptions = {}): Promise<Issuer> {
    const issuer = new Issuer(options);
    await once(issuer.server.listen(0, '127.0.0.1'), 'listening');
    await issuer.rotateKey();
    return issuer;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  get authorizationUrl(): string {
    return `${this.url}/auth`;
  }

  get tokenUrl(): string {
    return `${this.url}/token`;
  }

  /** Opens `url` as someone who signs in as `account` and consents. With an unknown account, they refuse. */
  browse(url: string | URL, account: string, stopAt?: string): Promise<Page> {
    return browse(url, new Map([['account', encodeURIComponent(account)]]), stopAt);
  }

  /** An access token by authorization code, for the public client. */
  async signIn(account: string, resource: string, scope = 'read'): Promise<string> {
    const verifier = randomUUID() + randomUUID();
    const common = { client_id: Issuer.PUBLIC_CLIENT_ID, redirect_uri: REDIRECT_URI, resource };
    const query = new URLSearchParams({
      ...common,
      scope,
      response_type: 'code',
      code_challenge: createHash('sha256').update(verifier).digest('base64url'),
      code_challenge_method: 'S256',
    });
    const { url, text } = await this.browse(
      `${this.authorizationUrl}?${String(query)}`,
      account,
      REDIRECT_URI,
    );
    const code = url.searchParams.get('code') ?? assert.fail(`${url.href} ${text}`);
    return this.requestToken({ ...common, grant_type: 'authorization_code', code, code_verifier: verifier });
  }

  /** An access token by client credentials. Its subject is the client's id. */
  clientToken(resource: string): Promise<string> {
    const { id: client_id, secret: client_secret } = Issuer.CLIENT;
    return this.requestToken({ grant_type: 'client_credentials', client_id, client_secret, resource });
  }

  /** A token under the current key that says whatever a test needs it to. */
  sign(claims: JWTPayload, header: object = {}): Promise<string> {
    const [key = {}] = this.keys;
    return new SignJWT({ iss: this.url, exp: Math.floor(Date.now() / 1000) + HOUR_S, ...claims })
      .setProtectedHeader({ alg: 'RS256', typ: 'at+jwt', kid: key.kid, ...header })
      .sign({ ...key });
  }

  /** Throws unless this issuer signed the token and it is still good. */
  async claimsOf(token: string): Promise<JWTPayload> {
    const keys = this.keys.map(({ kty, kid, n, e }) => ({ kty, kid, n, e }));
    return (await jwtVerify(token, createLocalJWKSet({ keys }), { issuer: this.url })).payload;
  }

  /** Signs with a new key from now on. */
  async rotateKey({ keepOld = true } = {}): Promise<void> {
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const key = { ...(privateKey.export({ format: 'jwk' }) as JWK), kid: randomUUID() };
    this.keys = [key, ...(keepOld ? this.keys : [])];
    // Loaded here, so that only the tests that start an issuer wait for it.
    const { default: OpenIdProvider } = await import('oidc-provider');
    const configuration = this.configuration();
    this.options.configure?.(configuration);
    const provider = (this.provider = new OpenIdProvider(this.url, configuration));
    provider.use(async (context, next) => {
      await next();
      if (context.path === '/token') this.note(context as KoaContextWithOIDC);
    });
    const callback = provider.callback();
    this.serve = (request, response) =>
      request.url?.startsWith('/interaction/')
        ? this.interact(provider, request, response)
        : callback(request, response);
  }

  /** Makes every refresh token dead. */
  revokeGrants(): void {
    this.store.forget(({ kind }) => kind === 'Grant' || kind === 'RefreshToken');
  }

  async stop(): Promise<void> {
    this.server.close().closeAllConnections();
    await once(this.server, 'close');
  }

  private async requestToken(parameters: Record<string, string>): Promise<string> {
    const response = await fetch(this.tokenUrl, { method: 'POST', body: new URLSearchParams(parameters) });
    const answer = (await response.json()) as { access_token?: string };
    return answer.access_token ?? assert.fail(JSON.stringify(answer));
  }

  private note({ oidc, status, body }: KoaContextWithOIDC): void {
    const parameters = { ...oidc.body };
    const answer = body as TokenRequest['answer'];
    const grantType = String(parameters.grant_type);
    this.tokenRequests.push({ grantType, clientId: oidc.client?.clientId, parameters, status, answer });
  }

  private async interact(
    provider: Provider,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const accountId = decodeURIComponent(/\baccount=([^;]*)/.exec(request.headers.cookie ?? '')?.[1] ?? '');
    if (!(accountId in this.accounts))
      return provider.interactionFinished(request, response, { error: 'access_denied' });
    const { params } = await provider.interactionDetails(request, response);
    const { client_id: clientId, resource = Issuer.DEFAULT_RESOURCE } = params as Record<string, string>;
    const grant = new provider.Grant({ accountId, clientId });
    grant.addOIDCScope(`openid offline_access ${API_SCOPES}`);
    grant.addResourceScope(resource, API_SCOPES);
    const consent = { grantId: await grant.save() };
    await provider.interactionFinished(request, response, { login: { accountId }, consent });
  }

  private configuration(): Configuration {
    const native = { application_type: 'native' as const, redirect_uris: [REDIRECT_URI] };
    const grants = ['authorization_code', 'refresh_token'];
    const lifetime = (): number => this.accessTokenSeconds;
    const lasting = [
      'AuthorizationCode',
      'DeviceCode',
      'Grant',
      'IdToken',
      'Interaction',
      'RefreshToken',
      'Session',
    ];
    return {
      adapter: (kind) => this.store.adapterFor(kind),
      jwks: { keys: this.keys },
      cookies: { keys: ['a key for tests'] },
      scopes: ['openid', 'offline_access', ...API_SCOPES.split(' ')],
      clients: [
        {
          ...native,
          client_id: Issuer.CLIENT.id,
          client_secret: Issuer.CLIENT.secret,
          grant_types: [...grants, 'client_credentials'],
        },
        {
          ...native,
          client_id: Issuer.PUBLIC_CLIENT_ID,
          token_endpoint_auth_method: 'none',
          grant_types: [...grants, 'urn:ietf:params:oauth:grant-type:device_code'],
        },
        ...(this.options.clients ?? []),
      ],
      pkce: { required: () => true },
      findAccount: (_, accountId) =>
        accountId in this.accounts ? { accountId, claims: () => ({ sub: accountId }) } : undefined,
      extraTokenClaims: (_, token) => ('accountId' in token ? this.accounts[token.accountId] : undefined),
      issueRefreshToken: (_, client) => client.grantTypeAllowed('refresh_token'),
      expiresWithSession: () => false,
      rotateRefreshToken: true,
      clientBasedCORS: () => false,
      renderError: (context, error) => void (context.body = error),
      ttl: {
        ...Object.fromEntries(lasting.map((kind) => [kind, HOUR_S])),
        AccessToken: lifetime,
        ClientCredentials: lifetime,
      },
      features: {
        devInteractions: { enabled: false },
        clientCredentials: { enabled: true },
        registration: { enabled: true },
        introspection: { enabled: true, allowedPolicy: () => true },
        revocation: { enabled: true, allowedPolicy: () => true },
        deviceFlow: {
          enabled: true,
          userCodeInputSource: (context) => void (context.body = 'That code is no good.'),
          userCodeConfirmSource: (context, form) => void (context.body = form),
          successSource: (context) => void (context.body = 'Signed in.'),
        },
        resourceIndicators: {
          enabled: true,
          defaultResource: () => Issuer.DEFAULT_RESOURCE,
          useGrantedResource: () => true,
          getResourceServerInfo: (_, audience) => ({ audience, scope: API_SCOPES, accessTokenFormat: 'jwt' }),
        },
      },
    };
  }
}
