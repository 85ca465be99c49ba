import * as oauth from 'oauth4webapi';
import { pause } from '#libs/async';
import { causeOf } from './admin-client.js';
import { throughBrowser } from './browser-login.js';
import { EXIT, Failure } from './exit.js';
import { note } from './output.js';

const ANSWER_TIMEOUT_MS = 30_000;
const POLL_EVERY_S = 5;

/** All that a protected resource says of how to sign in to it. */
export interface Door {
  resource: string;
  issuer: string;
  clientId: string;
  scopes: string[];
}

export interface Tokens {
  accessToken: string;
  refreshToken?: string;
  expiresAt?: number;
}

export interface Manner {
  device?: boolean;
  browser: boolean;
  port: number;
}

// Plain HTTP is taken only where the address that was typed, or the issuer's own, is such.
function optionsFor(url: string) {
  return {
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- it is marked so only to stand out
    [oauth.allowInsecureRequests]: url.startsWith('http:'),
    signal: () => AbortSignal.timeout(ANSWER_TIMEOUT_MS),
  };
}

/** Reads RFC 9728 metadata. It must be about `resource` itself, or a gateway could ask for another's token. */
export function doorOf(resource: URL): Promise<Door> {
  return worded(`Cannot learn how to sign in to ${resource.href}`, async () => {
    const response = await oauth.resourceDiscoveryRequest(resource, optionsFor(resource.href));
    if (response.status === 404)
      throw new Error('it has no sign-in. The address of a workspace may end in /workspaces/NAME');
    const metadata = await oauth.processResourceDiscoveryResponse(resource, response);
    const { authorization_servers: [issuer] = [], counterfoil_client_id: clientId } = metadata;
    if (!issuer || typeof clientId !== 'string') throw new Error('its workspace has no "sign_in.client_id"');
    return { resource: metadata.resource, issuer, clientId, scopes: metadata.scopes_supported ?? [] };
  });
}

/** The command line as a public client of one issuer. */
export class OAuthClient {
  private readonly as: readonly [oauth.AuthorizationServer, oauth.Client];
  private readonly options;

  private constructor(
    private readonly door: Door,
    private readonly server: oauth.AuthorizationServer,
  ) {
    this.as = [server, { client_id: door.clientId }];
    this.options = { ...optionsFor(door.issuer), additionalParameters: { resource: door.resource } };
  }

  static at(door: Door): Promise<OAuthClient> {
    return worded(`Cannot read the metadata of ${door.issuer}`, async () => {
      const [issuer, options] = [new URL(door.issuer), optionsFor(door.issuer)];
      let response = await oauth.discoveryRequest(issuer, options);
      if (response.status === 404)
        response = await oauth.discoveryRequest(issuer, { ...options, algorithm: 'oauth2' });
      return new OAuthClient(door, await oauth.processDiscoveryResponse(issuer, response));
    });
  }

  signIn(manner: Manner): Promise<Tokens> {
    const { resource, scopes } = this.door;
    const asked = { resource, scope: scopes.join(' ') || 'openid' };
    return worded('The sign-in failed', async () =>
      tokensOf(await (manner.device ? this.byDevice(asked) : this.byBrowser(asked, manner))),
    );
  }

  refresh(refreshToken: string): Promise<Tokens> {
    return worded('The sign-in could not be renewed', async () => {
      const response = await oauth.refreshTokenGrantRequest(
        ...this.as,
        oauth.None(),
        refreshToken,
        this.options,
      );
      return tokensOf({
        refresh_token: refreshToken,
        ...(await oauth.processRefreshTokenResponse(...this.as, response)),
      });
    });
  }

  /** Does nothing at an issuer that has no way to. */
  revoke(refreshToken: string): Promise<void> {
    return worded('The issuer did not revoke the sign-in', async () => {
      if (!this.server.revocation_endpoint) return;
      const options = optionsFor(this.door.issuer);
      await oauth.processRevocationResponse(
        await oauth.revocationRequest(...this.as, oauth.None(), refreshToken, options),
      );
    });
  }

  private async byBrowser(asked: Record<string, string>, { browser, port }: Manner) {
    const [verifier, state] = [oauth.generateRandomCodeVerifier(), oauth.generateRandomState()];
    const url = URL.parse(this.server.authorization_endpoint ?? '');
    if (!url || !/^https?:$/.test(url.protocol)) throw new Error('the issuer has no page to sign in at');
    const listening = { redirectUri: `http://127.0.0.1:${port}/callback`, browser };
    const { redirectUri, query } = await throughBrowser(listening, async (uri) => {
      const parameters = {
        ...asked,
        client_id: this.door.clientId,
        redirect_uri: uri,
        response_type: 'code',
        code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
        code_challenge_method: 'S256',
        state,
      };
      for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
      return url;
    });
    const code = oauth.validateAuthResponse(...this.as, query, state);
    return oauth.processAuthorizationCodeResponse(
      ...this.as,
      await oauth.authorizationCodeGrantRequest(
        ...this.as,
        oauth.None(),
        code,
        redirectUri,
        verifier,
        this.options,
      ),
    );
  }

  private async byDevice(asked: Record<string, string>) {
    if (!this.server.device_authorization_endpoint) throw new Error('the issuer has no device flow');
    const device = await oauth.processDeviceAuthorizationResponse(
      ...this.as,
      await oauth.deviceAuthorizationRequest(...this.as, oauth.None(), asked, this.options),
    );
    const page = device.verification_uri_complete ?? device.verification_uri;
    note(`On any device, open this page and confirm the code ${device.user_code}:\n  ${page}`);
    const giveUpAt = Date.now() + device.expires_in * 1000;
    for (let everyS = device.interval ?? POLL_EVERY_S; Date.now() < giveUpAt;) {
      await pause(everyS * 1000);
      try {
        return await oauth.processDeviceCodeResponse(
          ...this.as,
          await oauth.deviceCodeGrantRequest(...this.as, oauth.None(), device.device_code, this.options),
        );
      } catch (error) {
        const code = error instanceof oauth.ResponseBodyError && error.error;
        if (code === 'slow_down') everyS += POLL_EVERY_S;
        else if (code !== 'authorization_pending') throw error;
      }
    }
    throw new Error('the code expired before it was confirmed');
  }
}

function tokensOf({ access_token, refresh_token, expires_in }: oauth.TokenEndpointResponse): Tokens {
  const expiresAt = expires_in === undefined ? undefined : Date.now() + expires_in * 1000;
  return { accessToken: access_token, refreshToken: refresh_token, expiresAt };
}

// The library's errors carry whole answers, tokens included, so only their words are passed on.
async function worded<T>(opening: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (error instanceof oauth.ResponseBodyError || error instanceof oauth.AuthorizationResponseError) {
      const said = [error.error, error.error_description].filter(Boolean).join(': ');
      throw new Failure(`${opening}. The issuer said: ${said}`, EXIT.invalid);
    }
    throw new Failure(`${opening}: ${causeOf(error instanceof TypeError ? (error.cause ?? error) : error)}.`);
  }
}
