import { createParamDecorator } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { type Admin, type Desk, type People, rolesFor, type Tables, type Visitor } from '#libs/admin';
import { bearerOf, isServiceToken, METADATA_PATH, sameToken } from '#libs/auth';
import { bylineOf, type Logger, Refusal, REQUEST_BYTES_MAX } from '#libs/contracts';
import { isProbe } from '#libs/runtime';
import type { RedisBudgets } from '#libs/store';
import type { StreamsClient } from '#libs/streams';

/** Only a route that begins with this takes anything but the admin token. */
export const WORKSPACE_ROUTE = '/admin/v1/workspaces/:ws';
export const APPROVALS_ROUTE = `${WORKSPACE_ROUTE}/approvals`;
export const METADATA_ROUTE = METADATA_PATH + WORKSPACE_ROUTE;
const DECISION_BYTES_MAX = 16 * 1024;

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

/** Checks the caller and their rights before any of the body is read. */
export function guardRoutes(
  fastify: FastifyInstance,
  { adminTokens, serviceSecret }: { adminTokens: string[]; serviceSecret: string },
  people: People,
): void {
  fastify.addHook('onRoute', (route) => {
    if (route.url.startsWith(APPROVALS_ROUTE)) route.bodyLimit = DECISION_BYTES_MAX;
    if (route.url === `${WORKSPACE_ROUTE}/explain`) route.bodyLimit = REQUEST_BYTES_MAX;
  });
  fastify.addHook('onRequest', async (request, reply) => {
    const route = request.routeOptions.url;
    if (isProbe(route)) return;
    void reply.header('x-request-id', request.id).header('cache-control', 'no-store');
    if (route === METADATA_ROUTE) return;
    const token = bearerOf(request.headers.authorization) ?? '';
    if (route?.startsWith('/internal/')) {
      if (!(await isServiceToken(serviceSecret, token, { from: 'edge', to: 'control' })))
        throw new Refusal('unauthorized', 'This route is for edge.');
    } else if (!adminTokens.some((each) => sameToken(token, each))) {
      callers.set(request, await admit(token, request, people));
    }
  });
}

async function admit(token: string, request: FastifyRequest, people: People): Promise<Visitor> {
  const route = request.routeOptions.url ?? '';
  const inWorkspace = route.startsWith(WORKSPACE_ROUTE);
  const workspace = inWorkspace ? (request.params as { ws: string }).ws : '';
  const wanted = inWorkspace ? rolesFor(request.method, route.slice(WORKSPACE_ROUTE.length)) : [];
  const forApprovers = wanted === 'anyone' || wanted.includes('approver');

  const holder = await people.holderOf(token);
  if (holder && !forApprovers) throw new Refusal('forbidden', 'A personal token is good only for approvals.');
  if (holder?.workspace === workspace) return { person: holder.person, roles: ['approver'] };

  const visitor = await people.signedInBy(token, workspace);
  if (!visitor) {
    const needed = forApprovers ? 'a current personal token of this workspace' : 'the admin token';
    throw new Refusal('unauthorized', `Send ${needed} as "Authorization: Bearer …".`);
  }
  if (wanted === 'anyone' || wanted.some((role) => visitor.roles.includes(role))) return visitor;
  if (wanted.length === 0) throw new Refusal('forbidden', 'This needs the admin token.');
  const held = visitor.roles.join(' and ') || 'none';
  throw new Refusal('forbidden', `This needs the role ${wanted.join(' or ')}, and you have ${held}.`);
}
