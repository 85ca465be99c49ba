import { createParamDecorator } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { type Admin, type Desk, type People, rolesFor, type Tables, type Visitor } from '#libs/admin';
import { bearerOf, isServiceToken, METADATA_PATH, sameToken } from '#libs/auth';
import { bylineOf, type Logger, Refusal, REQUEST_BYTES_MAX } from '#libs/contracts';
import { isProbe } from '#libs/runtime';
import type { BrowserCookies, SessionKeys, Sessions } from '#libs/sessions';
import type { RedisBudgets } from '#libs/store';
import type { StreamsClient } from '#libs/streams';
import { BROWSER_HEADERS, isConsoleFile } from './console-files.js';

/** Only a route that begins with this takes anything but the admin token. */
export const WORKSPACE_ROUTE = '/admin/v1/workspaces/:ws';
export const APPROVALS_ROUTE = `${WORKSPACE_ROUTE}/approvals`;
export const METADATA_ROUTE = METADATA_PATH + WORKSPACE_ROUTE;
export const SIGN_IN_ROUTE = '/admin/v1/sign-in';
export const SESSION_ROUTE = '/admin/v1/session';
export const DOCUMENT_ROUTE = '/admin/v1/openapi.json';
export const CSRF_HEADER = 'x-csrf-token';
/** These check their callers themselves, or tell nothing that is private. */
export const OPEN_ROUTES = new Set([METADATA_ROUTE, DOCUMENT_ROUTE, SIGN_IN_ROUTE, SESSION_ROUTE]);
const SMALL_BODY_BYTES_MAX = 16 * 1024;

const callers = new WeakMap<FastifyRequest, Visitor>();

/** Undefined where the caller holds the admin token. */
export function visitorOf(request: FastifyRequest): Visitor | undefined {
  return callers.get(request);
}

/** A parameter that gives the caller as the ledger names them. */
export const By = createParamDecorator((_, context): string => {
  const visitor = visitorOf(context.switchToHttp().getRequest());
  if (!visitor) return 'admin';
  return visitor.signedIn ? bylineOf(visitor.signedIn) : visitor.person.name;
});

export interface ControlDeps {
  people: People;
  desk: Desk;
  admin: Admin;
  tables: Tables;
  client: StreamsClient;
  log: Logger;
  budgets: RedisBudgets;
}

interface Doors {
  people: People;
  sessions: Sessions;
  cookies: BrowserCookies;
}

/** Checks the caller and their rights before any of the body is read. */
export function guardRoutes(
  fastify: FastifyInstance,
  { adminTokens, serviceSecret }: { adminTokens: string[]; serviceSecret: string },
  doors: Doors,
): void {
  fastify.addHook('onRoute', (route) => {
    if (route.url.startsWith(APPROVALS_ROUTE) || OPEN_ROUTES.has(route.url))
      route.bodyLimit = SMALL_BODY_BYTES_MAX;
    if (route.url === `${WORKSPACE_ROUTE}/explain`) route.bodyLimit = REQUEST_BYTES_MAX;
  });
  fastify.addHook('onRequest', async (request, reply) => {
    const route = request.routeOptions.url;
    if (isProbe(route)) return;
    void reply
      .header('x-request-id', request.id)
      .header('cache-control', 'no-store')
      .headers(BROWSER_HEADERS);
    if (OPEN_ROUTES.has(route ?? '') || isConsoleFile(route)) return;
    const token = bearerOf(request.headers.authorization) ?? '';
    if (route?.startsWith('/internal/')) {
      if (!(await isServiceToken(serviceSecret, token, { from: 'edge', to: 'control' })))
        throw new Refusal('unauthorized', 'This route is for edge.');
    } else if (!adminTokens.some((each) => sameToken(token, each))) {
      callers.set(request, await admit(token, request, doors));
    }
  });
}

/** Another site can make a browser send the cookie, but not the header. */
export function sessionKeysOf({ headers }: FastifyRequest, cookies: BrowserCookies): SessionKeys | undefined {
  const [cookie, csrfToken] = [cookies.read('session', headers), headers[CSRF_HEADER]];
  return cookie && typeof csrfToken === 'string' ? { cookie, csrfToken } : undefined;
}

export function noSession(): Refusal {
  return new Refusal('unauthorized', 'You are not signed in, or your session has ended. Sign in again.');
}

async function admit(token: string, request: FastifyRequest, doors: Doors): Promise<Visitor> {
  const route = request.routeOptions.url ?? '';
  const inWorkspace = route.startsWith(WORKSPACE_ROUTE);
  const workspace = inWorkspace ? (request.params as { ws: string }).ws : '';
  const wanted = inWorkspace ? rolesFor(request.method, route.slice(WORKSPACE_ROUTE.length)) : [];
  const visitor =
    token === '' && CSRF_HEADER in request.headers
      ? await inSession(request, workspace, doors)
      : await bearing(token, workspace, wanted === 'anyone' || wanted.includes('approver'), doors.people);
  if (wanted === 'anyone' || wanted.some((role) => visitor.roles.includes(role))) return visitor;
  if (wanted.length === 0) throw new Refusal('forbidden', 'This needs the admin token.');
  const held = visitor.roles.join(' and ') || 'none';
  throw new Refusal('forbidden', `This needs the role ${wanted.join(' or ')}, and you have ${held}.`);
}

async function inSession(
  request: FastifyRequest,
  workspace: string,
  { sessions, cookies }: Doors,
): Promise<Visitor> {
  const keys = sessionKeysOf(request, cookies);
  const session = keys && (await sessions.find(keys));
  if (!session) throw noSession();
  if (workspace === '' || session.workspace === workspace) return session;
  throw new Refusal(
    'unauthorized',
    `You are signed in to workspace ${session.workspace}, and not to this one.`,
  );
}

async function bearing(
  token: string,
  workspace: string,
  forApprovers: boolean,
  people: People,
): Promise<Visitor> {
  const holder = await people.holderOf(token);
  if (holder && !forApprovers) throw new Refusal('forbidden', 'A personal token is good only for approvals.');
  if (holder?.workspace === workspace) return { person: holder.person, roles: ['approver'] };

  const visitor = await people.signedInBy(token, workspace);
  if (visitor) return visitor;
  const needed = forApprovers ? 'a current personal token of this workspace' : 'the admin token';
  throw new Refusal('unauthorized', `Send ${needed} as "Authorization: Bearer …".`);
}
