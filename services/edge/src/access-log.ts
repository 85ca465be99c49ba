import type { FastifyInstance } from 'fastify';
import { Histogram } from 'prom-client';
import { isProbe, type ServiceContext } from '#libs/runtime';
import { visits } from './gate.js';

/** One line and one observation for each request, those that the caller abandons included. */
export function logAccess(fastify: FastifyInstance, { log, metrics }: ServiceContext): void {
  const requests = new Histogram({
    name: 'counterfoil_request_seconds',
    help: 'Time from a request to its answer.',
    labelNames: ['route', 'status'],
    registers: [metrics],
  });
  fastify.addHook('onRequest', (request, reply, done) => {
    const startedAt = performance.now();
    void reply.header('x-request-id', request.id);
    reply.raw.once('close', () => {
      const ms = performance.now() - startedAt;
      // The route's pattern, never the URL: callers put keys in those.
      const route = request.routeOptions.url ?? 'none';
      const status = reply.raw.writableFinished ? reply.statusCode : 499;
      const { key, traceparent, reply: answered } = visits.get(request) ?? {};
      requests.observe({ route, status }, ms / 1000);
      log[isProbe(route) ? 'debug' : 'info'](
        {
          requestId: request.id,
          method: request.method,
          route,
          status,
          ms: Math.round(ms * 10) / 10,
          workspace: key?.workspace,
          agent: key?.agent,
          keyId: key?.id,
          traceId: traceparent?.slice(3, 35),
          receiptId: answered?.receipt.id,
          outcome: answered?.receipt.outcome,
          errorCode: answered?.error?.code,
        },
        'request',
      );
    });
    done();
  });
}
