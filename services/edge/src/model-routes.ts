import type { FastifyInstance, FastifyReply, FastifyRequest, RouteShorthandOptions } from 'fastify';
import { type Dialect, type Logger, ModelEndpoint, Refusal } from '#libs/contracts';
import { currentAgent, relayModelCall } from '#libs/intake';
import {
  callerDialectOf,
  dialectOf,
  ENDPOINT_PATHS,
  errorReply,
  MODEL_REQUEST_BYTES_MAX,
  modelEntry,
  modelList,
} from '#libs/llm';
import { callableModels } from '#libs/model-admission';
import { ErrorFilter } from '#libs/runtime';
import { type EdgeDeps, idsOfVisit, visitOf } from './gate.js';
import { traceCall } from './tracing.js';

const NO_BODY = Buffer.alloc(0);

/** These are Fastify's own routes, because each needs its own body limit and its dialect's errors. */
export function addModelRoutes(fastify: FastifyInstance, deps: EdgeDeps, log: Logger): void {
  const errors = new ErrorFilter(log, idsOfVisit);
  const speaking = (dialect?: Dialect): RouteShorthandOptions => ({
    bodyLimit: MODEL_REQUEST_BYTES_MAX,
    errorHandler: (thrown, request, reply) =>
      errors.send(thrown, reply, (error) => errorReply(dialect ?? callerDialectOf(request.headers), error)),
  });

  for (const endpoint of ModelEndpoint.options) {
    fastify.post(ENDPOINT_PATHS[endpoint], speaking(dialectOf(endpoint)), (request, reply) =>
      callModel(deps, endpoint, request, reply),
    );
  }

  fastify.get('/v1/models', speaking(), async (request) => {
    const { snapshot, agent } = await currentAgent(deps, visitOf(request).key);
    return modelList(callerDialectOf(request.headers), callableModels(snapshot, agent));
  });

  // A wildcard, because a name may hold slashes.
  fastify.get<{ Params: { '*': string } }>('/v1/models/*', speaking(), async (request) => {
    const { snapshot, agent } = await currentAgent(deps, visitOf(request).key);
    const [name] = callableModels(snapshot, agent, [request.params['*']]);
    if (name === undefined) throw new Refusal('unknown_model', 'There is no such model for this key.');
    return modelEntry(callerDialectOf(request.headers), name);
  });
}

async function callModel(
  deps: EdgeDeps,
  endpoint: ModelEndpoint,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<void> {
  const visit = visitOf(request);
  const call = {
    key: visit.key,
    traceparent: traceCall(deps, request, reply),
    endpoint,
    headers: request.headers,
    query: (request.query as { beta?: unknown }).beta === 'true' ? '?beta=true' : '',
    body: (request.body as Buffer | undefined) ?? NO_BODY,
    onError: (code: string) => (visit.relayed = { code }),
  };
  request.body = undefined;
  for (const [name, value] of Object.entries(reply.getHeaders())) reply.raw.setHeader(name, value ?? '');
  await relayModelCall(deps, call, reply.raw);
  reply.hijack();
}
