import type { z } from 'zod';
import { type AdminSignIn, type Audience, msOf, type SignIn } from '#libs/contracts';
import { baseUrlOf } from './base-url.js';
import { type AdminSignInSection, ALGORITHMS, SignInSection } from './schema/sign-in.js';
import type { Place } from './yaml/place.js';

type WrittenAdmin = z.infer<typeof AdminSignInSection>;

export function compileSignIn(place: Place): SignIn | undefined {
  const written = SignInSection.safeParse(place.value).data;
  if (!written) return undefined;
  const { issuer, jwks_url: jwksUrl, client_id: clientId, allow_private: allowPrivate = false } = written;
  checkUrl(place.at('issuer'), issuer, allowPrivate);
  // Some issuers tell their key sets apart by a query.
  if (jwksUrl) checkUrl(place.at('jwks_url'), jwksUrl.replace(/\?.*/, ''), allowPrivate);
  // An MCP client asks for a token for the endpoint itself.
  const audience = audienceOf(written.audience, written, ['', '/', '/mcp']);
  const admin = written.admin && adminOf(place.at('admin'), written.admin, audience);
  if (
    clientId &&
    [audience, admin?.audience].some((each) => each?.names.includes(clientId) && !each.requiredScope)
  )
    place.at('client_id').problem('is also an audience, so an ID token would pass; set "required_scope"');
  return {
    issuer,
    jwksUrl,
    allowPrivate,
    algorithms: written.algorithms ?? [...ALGORITHMS],
    groupsClaim: written.groups_claim ?? 'groups',
    nameClaim: written.name_claim ?? 'email',
    audience,
    clientId,
    keyLifetimeMs: msOf(written.keys_expire_after ?? '12h'),
    admin,
  };
}

function checkUrl(place: Place, url: string, allowPrivate: boolean): void {
  if (baseUrlOf(place, { base_url: url, allow_private: allowPrivate }).startsWith('http:') && !allowPrivate)
    place.problem('must be https://, or whoever is on the way could supply the keys');
}

function audienceOf(
  written: string | string[],
  { scopes = [], required_scope: requiredScope }: Pick<WrittenAdmin, 'scopes' | 'required_scope'>,
  endings: string[],
): Audience {
  const spellings = (name: string): string[] =>
    /^https?:\/\//.test(name) ? [name, ...endings.map((end) => name.replace(/\/(mcp)?$/, '') + end)] : [name];
  return {
    names: [...new Set([written].flat().flatMap(spellings))],
    scopes: [...new Set([...scopes, ...(requiredScope ? [requiredScope] : [])])],
    requiredScope,
  };
}

function adminOf(place: Place, written: WrittenAdmin, forCalls: Audience): AdminSignIn {
  const audience = audienceOf(written.audience ?? forCalls.names, written, []);
  const { names, requiredScope } = audience;
  const apart = requiredScope !== undefined && !forCalls.scopes.includes(requiredScope);
  // An agent holds its person's token for calls, and must not be able to approve or apply with it.
  if (!apart && names.some((name) => forCalls.names.includes(name)))
    place.problem(
      'the token that an agent holds would pass here; set an "audience" or a "required_scope" of its own',
    );
  return {
    audience,
    admins: written.admins ?? [],
    auditors: written.auditors ?? [],
    approvers: Object.entries(written.approvers ?? {}).map(([group, members]) => ({ group, members })),
  };
}
