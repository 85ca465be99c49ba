import assert from 'node:assert/strict';
import type { ServerResponse } from 'node:http';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { METADATA_PATH } from '#libs/auth';
import { type Following, type ListedTool, Refusal, type ReplyMessage, type ToolReply } from '#libs/contracts';
import { listOf } from '#libs/discover';
import {
  answerBuiltIn,
  type Asker,
  type ElicitationSettings,
  type InquiryDeps,
  isBuiltIn,
  withBuiltIns,
} from '#libs/inquiry';
import {
  currentAgent,
  type IntakeDeps,
  type ModelIntakeDeps,
  type OriginCheck,
  submitCall,
} from '#libs/intake';
import type { JsonObject } from '#libs/json';
import { isProbe } from '#libs/runtime';
import type { StreamsClient } from '#libs/streams';
import { traceIdOf, type Tracer } from '#libs/tracing';
import { answeredPreflight } from './cors.js';
import { isInbound } from './inbound.js';
import type { ListeningDeps } from './listening.js';
import { shedUnread } from './shed-unread.js';
import { authenticate, type EdgeSignInDeps } from './sign-in.js';

export interface EdgeDeps
  extends IntakeDeps, ModelIntakeDeps, InquiryDeps, ElicitationSettings, EdgeSignInDeps, ListeningDeps {
  replies: StreamsClient;
  checkOrigin: OriginCheck;
  tracer?: Tracer;
}

/** What has been learnt of a request so far. */
interface Visit extends Asker {
  /** By `performance.now()`. */
  startedAt: number;
  traceparent?: string;
  following?: Following;
  /** It holds a stream open for as long as it likes. */
  isListening?: boolean;
  reply?: ReplyMessage;
  /** It was shed unread, as one of a flood. */
  isShed?: boolean;
  /** Why the call was not enqueued. MCP tells the model so with a 200. */
  refusal?: Refusal;
  /** The error that dispatch answered a model call with. */
  relayed?: { code: string };
}

/** The public key of a workspace's COMMANDs. Anyone may read it. */
export const COMMAND_KEY_ROUTE = '/v1/command-keys/:ws';

export const visits = new WeakMap<FastifyRequest, Visit>();

/** Checks the origin and the key or access token before any of the body is read. */
export function guardRoutes(fastify: FastifyInstance, deps: EdgeDeps): void {
  fastify.addHook('onRequest', async (request, reply) => {
    const route = request.routeOptions.url;
    if (isProbe(route) || isInbound(request)) return;
    deps.checkOrigin(request.headers);
    if (answeredPreflight(request, reply)) return;
    if (request.is404) throw new Refusal('not_found', 'There is no such route.');
    if (route === COMMAND_KEY_ROUTE || route?.startsWith(METADATA_PATH)) return;
    const startedAt = performance.now();
    const key = await authenticate(deps, request, reply);
    const shedding = shedUnread(deps, key, request, reply);
    visits.set(request, {
      key,
      startedAt,
      isShed: Boolean(shedding),
      hangUp: () => departureOf(request, reply.raw),
    });
    if (shedding) await shedding;
  });
}

/** To cancel a request that waits is as good as to hang up. */
function departureOf(request: FastifyRequest, response: ServerResponse): AbortSignal {
  const cancelled = visitOf(request).following?.cancelled;
  return cancelled ? AbortSignal.any([cancelled, closeOf(response)]) : closeOf(response);
}

function closeOf(response: ServerResponse): AbortSignal {
  if (response.closed) return AbortSignal.abort();
  const closed = new AbortController();
  response.once('close', () => response.writableFinished || closed.abort());
  return closed.signal;
}

export function idsOfVisit(request: FastifyRequest): object {
  const { traceparent, reply } = visits.get(request) ?? {};
  return { traceId: traceIdOf(traceparent), receiptId: reply?.receipt.id };
}

export function visitOf(request: FastifyRequest): Visit {
  const visit = visits.get(request);
  assert(visit, 'a route ran without its guard');
  return visit;
}

export async function toolsFor(deps: EdgeDeps, request: FastifyRequest): Promise<ReadonlySet<ListedTool>> {
  return listOf(await currentAgent(deps, visitOf(request).key));
}

/** Makes a tool call for this request. What `call` says comes before the headers. */
export async function callFor(
  deps: EdgeDeps,
  request: FastifyRequest,
  call: { tool: string; args: JsonObject; idempotencyKey?: string; traceparent: string },
): Promise<ToolReply> {
  const visit = visitOf(request);
  const idempotencyKey = call.idempotencyKey ?? (request.headers['idempotency-key'] as string | undefined);
  try {
    const result =
      isBuiltIn(call.tool) &&
      (await answerBuiltIn(deps, visit, withBuiltIns(await currentAgent(deps, visit.key)), call));
    if (result) return { result };
    const caller = { key: visit.key, requestId: request.id, ...visit.following };
    return (visit.reply = await submitCall(deps, caller, { ...call, idempotencyKey }));
  } catch (error) {
    if (error instanceof Refusal) visit.refusal = error;
    throw error;
  }
}
