import assert from 'node:assert/strict';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { bearerOf } from '#libs/auth';
import { type KeyRecord, Refusal, type ReplyMessage } from '#libs/contracts';
import {
  identify,
  type IntakeDeps,
  type ModelIntakeDeps,
  type OriginCheck,
  submitCall,
  traceparentOf,
} from '#libs/intake';
import type { JsonObject } from '#libs/json';
import { isProbe } from '#libs/runtime';
import type { StreamsClient } from '#libs/streams';
import { answeredPreflight } from './cors.js';
import { isInbound } from './inbound.js';

export interface EdgeDeps extends IntakeDeps, ModelIntakeDeps {
  replies: StreamsClient;
  checkOrigin: OriginCheck;
}

/** What has been learnt of a request so far. */
interface Visit {
  key: KeyRecord;
  traceparent?: string;
  reply?: ReplyMessage;
  /** Why the call was not enqueued. MCP tells the model so with a 200. */
  refusal?: Refusal;
}

export const visits = new WeakMap<FastifyRequest, Visit>();

/** Checks the origin and the key before any of the body is read. */
export function guardRoutes(fastify: FastifyInstance, deps: EdgeDeps): void {
  fastify.addHook('onRequest', async (request, reply) => {
    if (isProbe(request.routeOptions.url) || isInbound(request)) return;
    deps.checkOrigin(request.headers);
    if (answeredPreflight(request, reply)) return;
    if (request.is404) throw new Refusal('not_found', 'There is no such route.');
    visits.set(request, { key: await identify(deps, keyOffered(request)) });
  });
}

// Anthropic's clients send `x-api-key`, and some send a token of their own beside it.
function keyOffered({ headers }: FastifyRequest): string | undefined {
  const bearer = bearerOf(headers.authorization);
  return bearer?.startsWith('cf_') ? bearer : ((headers['x-api-key'] as string | undefined) ?? bearer);
}

export function visitOf(request: FastifyRequest): Visit {
  const visit = visits.get(request);
  assert(visit, 'a route ran without its guard');
  return visit;
}

/** Makes a tool call for this request. What `call` says comes before the headers. */
export async function callFor(
  deps: EdgeDeps,
  request: FastifyRequest,
  call: { tool: string; args: JsonObject; idempotencyKey?: string; traceparent?: string },
): Promise<ReplyMessage> {
  const visit = visitOf(request);
  const traceparent = (visit.traceparent = traceparentOf(call.traceparent ?? request.headers.traceparent));
  const idempotencyKey = call.idempotencyKey ?? (request.headers['idempotency-key'] as string | undefined);
  return (visit.reply = await submitCall(
    deps,
    { key: visit.key, requestId: request.id },
    { ...call, idempotencyKey, traceparent },
  ).catch((error: unknown) => {
    if (error instanceof Refusal) visit.refusal = error;
    throw error;
  }));
}
