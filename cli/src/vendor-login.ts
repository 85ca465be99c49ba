import * as oauth from 'oauth4webapi';
import type { LoginTerms } from '#libs/admin';
import type { Authorization } from '#libs/contracts';
import { throughBrowser } from './browser-login.js';
import { EXIT, Failure } from './exit.js';

/** Has a person authorize the gateway's client at a vendor, with PKCE. The code is for dispatch to redeem. */
export async function authorize(
  terms: LoginTerms,
  { browser, port }: { browser: boolean; port?: number },
): Promise<Authorization> {
  if (terms.redirectUri !== undefined && port !== undefined)
    throw new Failure('This connection has a "redirect_uri", which decides the port. Leave out --port.');
  const codeVerifier = oauth.generateRandomCodeVerifier();
  const { redirectUri, query } = await throughBrowser(
    { redirectUri: terms.redirectUri ?? `http://127.0.0.1:${port ?? 0}/callback`, browser },
    async (redirect) => {
      const url = new URL(terms.authorizationUrl);
      const parameters = {
        ...terms.params,
        response_type: 'code',
        client_id: terms.clientId,
        redirect_uri: redirect,
        ...(terms.scopes.length > 0 && { scope: terms.scopes.join(' ') }),
        state: oauth.generateRandomState(),
        code_challenge: await oauth.calculatePKCECodeChallenge(codeVerifier),
        code_challenge_method: 'S256',
      };
      for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
      return url;
    },
  );
  const refuse = (cause: string): never => {
    throw new Failure(`The login failed: ${cause}.`, EXIT.invalid);
  };
  if (terms.issuer !== undefined && query.get('iss') !== terms.issuer)
    refuse(`the answer does not name ${terms.issuer} as its issuer`);
  const said = [query.get('error'), query.get('error_description')].filter(Boolean).join(': ');
  if (said) refuse(`the vendor answered ${said.slice(0, 300)}`);
  return { code: query.get('code') ?? refuse('the vendor gave no code'), codeVerifier, redirectUri };
}
