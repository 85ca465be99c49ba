import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Admin, Desk, People, Tables } from '#libs/admin';
import { bearerOf, isServiceToken, sameToken } from '#libs/auth';
import { type Logger, type Person, Refusal } from '#libs/contracts';
import { isProbe } from '#libs/runtime';
import type { RedisBudgets } from '#libs/store';
import type { StreamsClient } from '#libs/streams';

/** How the ledger names whoever holds the admin token. */
export const BY_ADMIN = 'admin';

/** The only routes that take a personal token begin with this. */
export const APPROVALS_ROUTE = '/admin/v1/workspaces/:ws/approvals';
const DECISION_BYTES_MAX = 16 * 1024;

const callers = new WeakMap<FastifyRequest, Person>();

/** Undefined where the caller holds the admin token. */
export function personOf(request: FastifyRequest): Person | undefined {
  return callers.get(request);
}

export interface ControlDeps {
  people: People;
  desk: Desk;
  admin: Admin;
  tables: Tables;
  client: StreamsClient;
  log: Logger;
  budgets: RedisBudgets;
}

/** Checks the caller before any of the body is read. A route that is not internal is for the admin, or for approvers. */
export function guardRoutes(
  fastify: FastifyInstance,
  { adminToken, serviceSecret }: { adminToken: string; serviceSecret: string },
  people: People,
): void {
  fastify.addHook('onRoute', (route) => {
    if (route.url.startsWith(APPROVALS_ROUTE)) route.bodyLimit = DECISION_BYTES_MAX;
  });
  fastify.addHook('onRequest', async (request, reply) => {
    const route = request.routeOptions.url;
    if (isProbe(route)) return;
    void reply.header('x-request-id', request.id).header('cache-control', 'no-store');
    const token = bearerOf(request.headers.authorization) ?? '';
    if (route?.startsWith('/internal/')) {
      if (!(await isServiceToken(serviceSecret, token, { from: 'edge', to: 'control' })))
        throw new Refusal('unauthorized', 'This route is for edge.');
    } else if (!sameToken(token, adminToken)) {
      callers.set(request, await approverWith(token, request, people));
    }
  });
}

async function approverWith(token: string, request: FastifyRequest, people: People): Promise<Person> {
  const forApprovers = request.routeOptions.url?.startsWith(APPROVALS_ROUTE);
  const holder = await people.holderOf(token);
  if (holder && !forApprovers) throw new Refusal('forbidden', 'A personal token is good only for approvals.');
  if (holder && holder.workspace === (request.params as { ws: string }).ws) return holder.person;
  const wanted = forApprovers ? 'a current personal token of this workspace' : 'the admin token';
  throw new Refusal('unauthorized', `Send ${wanted} as "Authorization: Bearer …".`);
}
