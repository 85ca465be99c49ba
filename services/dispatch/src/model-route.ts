import type { FastifyInstance } from 'fastify';
import { Counter, Gauge, Histogram } from 'prom-client';
import { repeat } from '#libs/async';
import {
  isId,
  MODEL_PERMIT_ROUTE,
  ModelEndpoint,
  Name,
  NotReady,
  Outcome,
  reachedSending,
  Refusal,
} from '#libs/contracts';
import { type Incoming, listenDirectly, type Outgoing } from '#libs/flow';
import { InFlight, type ModelExecutionDeps, servePermit } from '#libs/model-execution';
import { fromZero, type ServiceContext } from '#libs/runtime';
import { reservationsOf } from '#libs/store';

type Shared = Pick<ModelExecutionDeps, 'snapshots' | 'secrets' | 'unwrapper' | 'egress'>;
type Params = Record<'partition' | 'workspace' | 'endpoint', string | undefined>;

/** The route on which edge presents a permit with the bytes of its call. */
export function modelRoute(
  context: ServiceContext,
  shared: Shared,
): { hooks: (fastify: FastifyInstance) => void; cutShort: () => void } {
  const { link, log, settings, partitions, onStop } = context;
  const inFlight = new InFlight(reservationsOf(link), settings.COUNTERFOIL_LEASE_MS);
  const renewing = repeat(
    Math.min(inFlight.leaseMs / 4, 2500),
    () => inFlight.renew(),
    (err) => err instanceof NotReady || log.error({ err }, 'renewing reservations failed'),
  );
  onStop(() => Promise.all([inFlight.stop(), renewing.stop()]));
  const deps = {
    ...shared,
    reservationsOf: reservationsOf(link),
    inFlight,
    log,
    tracer: context.tracer,
    observe: observer(context, inFlight),
  };

  const serve = async (params: Params, request: Incoming, response: Outgoing): Promise<void> => {
    const id = request.headers.authorization?.slice('Bearer '.length) ?? '';
    const partition = partitions[Number(params.partition)];
    const workspace = Name.safeParse(params.workspace).data;
    const endpoint = ModelEndpoint.safeParse(params.endpoint).data;
    if (!isId('att', id) || partition === undefined || !workspace || !endpoint)
      throw new Refusal('unauthorized', 'This route is for edge, with a permit.');
    await servePermit(deps, { home: { workspace, partition }, id, endpoint }, request, response);
  };

  const addRoute = (scope: FastifyInstance, _: unknown, done: () => void): void => {
    // The body stays unread until the permit has been taken.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', (_request, _body, parsed) => parsed(null));
    scope.post<{ Params: Params }>(
      `${MODEL_PERMIT_ROUTE}/:partition/:workspace/:endpoint`,
      async (request, reply) => {
        await serve(request.params, request.raw, reply.raw);
        reply.hijack();
      },
    );
    // Under `up`, edge shares this thread.
    scope.server.once('listening', () => onStop(listenDirectly(scope.listeningOrigin, serveDirectly)));
    done();
  };

  function serveDirectly(request: Incoming, response: Outgoing): void {
    const [partition, workspace, endpoint] =
      request.url?.slice(MODEL_PERMIT_ROUTE.length + 1).split(/[/?]/) ?? [];
    serve({ partition, workspace, endpoint }, request, response).catch((err: unknown) => {
      log.error({ err }, 'a model call failed');
      response.destroy();
    });
  }
  return { hooks: (fastify) => void fastify.register(addRoute), cutShort: () => inFlight.cutShort() };
}

function observer({ metrics }: ServiceContext, inFlight: InFlight): ModelExecutionDeps['observe'] {
  const registers = [metrics];
  new Gauge({
    name: 'counterfoil_model_calls_open',
    help: 'Model calls that this replica has started and not settled.',
    registers,
    collect() {
      this.set(inFlight.size);
    },
  });
  const seconds = new Histogram({
    name: 'counterfoil_model_seconds',
    help: 'Time spent on each attempt at a model call.',
    labelNames: ['outcome'],
    buckets: [0.01, 0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600],
    registers,
  });
  fromZero(seconds, 'outcome', Outcome.options.filter(reachedSending));
  const cost = new Counter({
    name: 'counterfoil_model_micro_usd_total',
    help: 'What model calls cost.',
    registers,
  });
  return ({ outcome, durationMs, microUsd }) => {
    seconds.observe({ outcome }, durationMs / 1000);
    cost.inc(microUsd);
  };
}
