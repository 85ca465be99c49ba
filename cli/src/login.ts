import { request } from 'undici';
import { ErrorBody, IssuedKey, type Role, type SignedIn } from '#libs/contracts';
import { AdminClient, AdminRefusal, causeOf } from './admin-client.js';
import { EXIT, Failure } from './exit.js';
import { doorOf, type Manner, OAuthClient } from './oauth-client.js';
import { note, print, printJson } from './output.js';
import { forgetSignIn, saveSignIn } from './saved-sign-in.js';

export interface LoginOptions extends Manner {
  /** The workspace, for a sign-in to the admin API. */
  admin?: string;
  json?: boolean;
}

export function login(address: string, options: LoginOptions): Promise<void> {
  const url = urlOf(address);
  return options.admin === undefined
    ? getKey(url, options)
    : signInToAdmin(url.origin, options.admin, options);
}

export async function logout(address: string): Promise<void> {
  const { origin } = urlOf(address);
  const saved = await forgetSignIn(origin);
  if (saved?.tokens.refreshToken) await (await OAuthClient.at(saved.door)).revoke(saved.tokens.refreshToken);
  print(saved ? `Signed out of ${origin}.` : `You were not signed in to ${origin}.`);
}

function urlOf(address: string): URL {
  const url = URL.parse(address);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new Failure('The address must look like https://gateway.example.com, with no user name or password.');
}

async function getKey({ origin, pathname }: URL, options: LoginOptions): Promise<void> {
  // The address may have been copied from the settings of an MCP or model client.
  const base = origin + pathname.replace(/(?<!^\/workspaces)\/(mcp|v1)\/?$|\/$/, '');
  const client = await OAuthClient.at(await doorOf(new URL(base)));
  const issued = await keyAt(base, (await client.signIn(options)).accessToken);
  // Only the key goes to stdout, so that a shell can capture it.
  note(`Created ${issued.id} for agent ${issued.agent}. It expires at ${issued.expiresAt ?? ''}.`);
  if (options.json) printJson(issued);
  else print(issued.key);
}

async function keyAt(base: string, accessToken: string): Promise<IssuedKey> {
  const { statusCode, body } = await request(`${base}/v1/keys`, {
    method: 'POST',
    headers: { authorization: `Bearer ${accessToken}` },
  }).catch((error: unknown) => {
    throw new Failure(`Cannot reach ${base}: ${causeOf(error)}`);
  });
  const answer = (await body.json().catch(() => undefined)) as { error?: unknown } | undefined;
  const [issued, error] = [IssuedKey.safeParse(answer).data, ErrorBody.safeParse(answer?.error).data];
  if (issued) return issued;
  throw error
    ? new AdminRefusal(error, statusCode)
    : new Failure(`${base} answered ${statusCode}, with no key.`);
}

async function signInToAdmin(adminUrl: string, workspace: string, options: LoginOptions): Promise<void> {
  const door = await doorOf(new URL(`/admin/v1/workspaces/${encodeURIComponent(workspace)}`, adminUrl));
  const tokens = await (await OAuthClient.at(door)).signIn(options);
  const admin = new AdminClient(adminUrl, tokens.accessToken).within(workspace);
  const me = await admin.get<{ roles: Role[]; signedIn: SignedIn }>(['me']);
  const who = me.signedIn.name ?? me.signedIn.subject;
  if (me.roles.length === 0)
    throw new Failure(`${who} has no role in workspace ${workspace}. See its "sign_in.admin".`, EXIT.invalid);
  await saveSignIn(adminUrl, { workspace, door, tokens });
  note(`Commands use this sign-in when given --admin-url ${adminUrl}, or that COUNTERFOIL_ADMIN_URL.`);
  if (options.json) printJson({ workspace, ...me });
  else print(`Signed in to ${workspace} as ${who}: ${me.roles.join(', ')}.`);
}
