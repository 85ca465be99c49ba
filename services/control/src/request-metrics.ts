import { Histogram } from 'prom-client';
import type { Observer, ServiceContext } from '#libs/runtime';

export function timeRequests({ metrics }: ServiceContext): Observer {
  const requests = new Histogram({
    name: 'counterfoil_admin_request_seconds',
    help: "Time from a request to control's answer.",
    labelNames: ['route', 'status'],
    buckets: [0.01, 0.1, 1, 10, 60],
    registers: [metrics],
  });
  return (request, reply) => {
    const end = requests.startTimer({ route: request.routeOptions.url ?? 'none' });
    reply.raw.once('close', () => end({ status: reply.raw.headersSent ? reply.statusCode : 499 }));
  };
}
