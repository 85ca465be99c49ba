import type { FastifyReply, FastifyRequest } from 'fastify';
import {
  AccessTokens,
  bearerOf,
  challengeOf,
  controlIssue,
  IssuerKeys,
  looksLikeAccessToken,
  looksLikeWorkerToken,
  METADATA_PATH,
  originAskedFor,
} from '#libs/auth';
import {
  type KeyRecord,
  Name,
  NotReady,
  Refusal,
  type SignIn,
  WORKER_CREDENTIAL_HEADER,
} from '#libs/contracts';
import { identify, identifyByToken, type IntakeDeps, type SignInDeps } from '#libs/intake';
import type { ServiceContext } from '#libs/runtime';
import { workspaceNamedBy } from './address.js';

export interface EdgeSignInDeps extends SignInDeps {
  /** Whose issuer is trusted at an address that names no workspace. Only an operator can choose it. */
  defaultWorkspace?: string;
}

export const SIGN_IN_SETTINGS = { COUNTERFOIL_DEFAULT_WORKSPACE: Name.optional() };

type Settings = Record<'COUNTERFOIL_CONTROL_URL' | 'COUNTERFOIL_SERVICE_SECRET', string> & {
  COUNTERFOIL_DEFAULT_WORKSPACE?: string;
};

export function signInDeps({
  settings,
  log,
  onStop,
}: ServiceContext<Settings>): Omit<EdgeSignInDeps, 'snapshots'> {
  const keys = new IssuerKeys(log);
  onStop(() => keys.close());
  return {
    accessTokens: new AccessTokens(keys),
    issueKey: controlIssue(settings.COUNTERFOIL_CONTROL_URL, settings.COUNTERFOIL_SERVICE_SECRET),
    defaultWorkspace: settings.COUNTERFOIL_DEFAULT_WORKSPACE,
  };
}

// Anthropic's clients send `x-api-key`, and some send a token of their own beside it.
function credentialOf({ headers }: FastifyRequest): string | undefined {
  const worker = headers[WORKER_CREDENTIAL_HEADER] as string | undefined;
  if (worker !== undefined) {
    if (looksLikeWorkerToken(worker)) return worker;
    throw new Refusal('unauthorized', "X-Worker-Credential takes the credential of a worker's COMMAND.");
  }
  const bearer = bearerOf(headers.authorization);
  if (bearer?.startsWith('cf_')) return bearer;
  const apiKey = headers['x-api-key'] as string | undefined;
  if (apiKey?.startsWith('cf_')) return apiKey;
  return bearer !== undefined && looksLikeAccessToken(bearer) ? bearer : (apiKey ?? bearer);
}

export function offersAccessToken(request: FastifyRequest): boolean {
  return looksLikeAccessToken(credentialOf(request) ?? '');
}

/** The key that a request holds or that its access token stands for. A refusal says where to sign in. */
export async function authenticate(
  deps: IntakeDeps & EdgeSignInDeps,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<KeyRecord> {
  const credential = credentialOf(request);
  const named = workspaceNamedBy(request);
  try {
    if (credential !== undefined && looksLikeAccessToken(credential))
      return await identifyByToken(deps, credential, named ?? deps.defaultWorkspace);
    const key = await identify(deps, credential);
    if (named === undefined || named === key.workspace) return key;
    throw new Refusal(key.work ? 'forbidden' : 'unauthorized', 'This key belongs to another workspace.');
  } catch (error) {
    const signIn = error instanceof Refusal && signInIfKnown(deps, named);
    if (signIn) {
      const path = `${named ? `/workspaces/${named}` : ''}${request.routeOptions.url === '/mcp' ? '/mcp' : ''}`;
      const metadataUrl = originAskedFor(request.headers) + METADATA_PATH + path;
      const challenge = challengeOf(error, metadataUrl, signIn.audience, credential !== undefined);
      if (challenge) void reply.header('www-authenticate', challenge);
    }
    throw error;
  }
}

export function signInAt(deps: EdgeSignInDeps, workspace = deps.defaultWorkspace): SignIn | undefined {
  return workspace === undefined ? undefined : deps.snapshots.locate(workspace)?.snapshot.signIn;
}

// A refusal stands whether or not a hint can be added to it.
function signInIfKnown(deps: EdgeSignInDeps, named?: string): SignIn | undefined {
  try {
    return signInAt(deps, named);
  } catch (error) {
    if (error instanceof NotReady) return undefined;
    throw error;
  }
}
