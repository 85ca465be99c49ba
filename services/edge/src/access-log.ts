import { Counter, Histogram } from 'prom-client';
import { ERROR_CODES, httpStatusOf } from '#libs/contracts';
import {
  CALL_SECONDS_BUCKETS,
  errorSentTo,
  fromZero,
  isProbe,
  type Observer,
  type ServiceContext,
} from '#libs/runtime';
import { traceIdOf } from '#libs/tracing';
import { visits } from './gate.js';

interface AccessLog {
  observe: Observer;
  /** For a call that was shed before it was routed. */
  countShed: (route: string, ms: number) => void;
}

/** One line and one observation for each request, those that the caller abandons included. */
export function accessLog({ log, metrics }: ServiceContext): AccessLog {
  const requests = new Histogram({
    name: 'counterfoil_request_seconds',
    help: 'Time from a request to its answer.',
    labelNames: ['route', 'status'],
    buckets: CALL_SECONDS_BUCKETS,
    registers: [metrics],
  });
  const errors = new Counter({
    name: 'counterfoil_errors_total',
    help: 'Errors that callers were given, those that MCP sends with a 200 included.',
    labelNames: ['code'],
    registers: [metrics],
  });
  fromZero(errors, 'code', ERROR_CODES);
  const countShed = (route: string, ms: number): void => {
    requests.observe({ route, status: httpStatusOf('overloaded') }, ms / 1000);
    errors.inc({ code: 'overloaded' });
  };
  const observe: Observer = (request, reply) => {
    const startedAt = performance.now();
    void reply.header('x-request-id', request.id);
    reply.raw.once('close', () => {
      const ms = performance.now() - startedAt;
      // The route's pattern, never the URL: callers put keys in those.
      const route = request.routeOptions.url ?? 'none';
      const error = errorSentTo(reply);
      const {
        key,
        traceparent,
        reply: answered,
        refusal,
        relayed,
        isListening,
        isShed,
      } = visits.get(request) ?? {};
      // A caller that is refused in mid-upload may hang up as soon as it has read why.
      const heard = reply.raw.writableFinished || ((error ?? isListening) && reply.raw.headersSent);
      const status = heard ? reply.statusCode : 499;
      // The hours that a stream stays open are no measure of speed.
      if (!isListening || status !== 200) requests.observe({ route, status }, ms / 1000);
      const errorCode = (answered?.error ?? refusal?.body ?? error ?? relayed)?.code;
      if (errorCode) errors.inc({ code: errorCode });
      log[isProbe(route) || isShed ? 'debug' : 'info'](
        {
          requestId: request.id,
          method: request.method,
          route,
          status,
          ms: Math.round(ms * 10) / 10,
          workspace: key?.workspace,
          agent: key?.agent,
          keyId: key?.id,
          caseId: key?.work?.caseId,
          traceId: traceIdOf(traceparent),
          receiptId: answered?.receipt.id,
          outcome: answered?.receipt.outcome,
          errorCode,
        },
        'request',
      );
    });
  };
  return { observe, countShed };
}
