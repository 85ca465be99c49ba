import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { BIN, cleanEnvironment, eventually, Issuer } from '#libs/testkit';
import { shopFiles } from './shop.js';

export const CLIENT_SECRET = Issuer.CLIENT.secret;

/** The shop, with `auth` in place of its bearer token. */
export function shopWith(vendorUrl: string, auth: object, options = {}) {
  const files = shopFiles(vendorUrl, options);
  const yaml = files['workspace.yaml'].replace(/auth: .*/, `auth: ${JSON.stringify(auth)}`);
  return { ...files, 'workspace.yaml': yaml };
}

export function clientAt(issuer: Issuer) {
  const client = { client_id: Issuer.CLIENT.id, secret: 'CLIENT_SECRET' };
  return { scheme: 'oauth2', token_url: issuer.tokenUrl, scopes: ['read'], ...client };
}

export function loginAt(issuer: Issuer) {
  return { ...clientAt(issuer), authorization_url: issuer.authorizationUrl, issuer: issuer.url };
}

/** A vendor that takes the issuer's tokens, but for those in `refused`, and echoes each with its subject. */
export function checkTokens(vendor, issuer: Issuer, refused = new Set()) {
  vendor.respond = async ({ headers }, response) => {
    const token = headers.authorization.slice('Bearer '.length);
    const claims = refused.has(token) ? undefined : await issuer.claimsOf(token).catch(() => undefined);
    response.writeHead(claims ? 200 : 401, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ subject: claims?.sub, token }));
  };
}

export function adminEnvOf({ adminUrl, adminToken }) {
  return { COUNTERFOIL_ADMIN_URL: adminUrl, COUNTERFOIL_ADMIN_TOKEN: adminToken };
}

/** Runs `connectors login shop`, with `browse` as the person. What that gives is pasted. */
export async function runLogin(gateway, browse, flags: string[] = []) {
  const child = spawn(process.execPath, [BIN, 'connectors', 'login', 'shop', '--no-browser', ...flags], {
    env: { ...cleanEnvironment(), ...adminEnvOf(gateway) },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const closed = once(child, 'close');
  try {
    const urlOf = () => /^ {2}(http\S+)\n/m.exec(output)?.[1];
    await eventually(() => expect(urlOf() ?? child.exitCode).not.toBeNull());
    const pasted = urlOf() && (await browse(urlOf()));
    if (typeof pasted === 'string') child.stdin.write(`${pasted}\n`);
    await closed;
    return { code: child.exitCode, output };
  } finally {
    child.kill();
  }
}

export async function logIn(gateway, issuer: Issuer, account: string, flags: string[] = []) {
  const ended = await runLogin(gateway, (url) => issuer.browse(url, account), flags);
  expect(ended).toEqual({ code: 0, output: expect.stringContaining('Logged in to shop') });
}
