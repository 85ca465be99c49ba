import type { FastifyInstance } from 'fastify';
import type { Admin, Tables } from '#libs/admin';
import { bearerOf, isServiceToken, sameToken } from '#libs/auth';
import { type Logger, Refusal } from '#libs/contracts';
import { isProbe } from '#libs/runtime';
import type { RedisBudgets } from '#libs/store';
import type { StreamsClient } from '#libs/streams';

/** How the ledger names whoever holds the admin token. */
export const BY_ADMIN = 'admin';

export interface ControlDeps {
  admin: Admin;
  tables: Tables;
  client: StreamsClient;
  log: Logger;
  budgets: RedisBudgets;
}

/** Checks the caller before any of the body is read. A route that is not internal is for the admin. */
export function guardRoutes(
  fastify: FastifyInstance,
  { adminToken, serviceSecret }: { adminToken: string; serviceSecret: string },
): void {
  fastify.addHook('onRequest', async (request, reply) => {
    const route = request.routeOptions.url;
    if (isProbe(route)) return;
    void reply.header('x-request-id', request.id).header('cache-control', 'no-store');
    const token = bearerOf(request.headers.authorization) ?? '';
    if (route?.startsWith('/internal/')) {
      if (!(await isServiceToken(serviceSecret, token, { from: 'edge', to: 'control' })))
        throw new Refusal('unauthorized', 'This route is for edge.');
    } else if (!sameToken(token, adminToken)) {
      throw new Refusal('unauthorized', 'Send the admin token as "Authorization: Bearer …".');
    }
  });
}
