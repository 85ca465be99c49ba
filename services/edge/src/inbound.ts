import assert from 'node:assert/strict';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { lastValueFrom } from 'rxjs';
import {
  httpStatusOf,
  INBOUND_BYTES_MAX,
  type InboundMessage,
  InboundReply,
  Name,
  Refusal,
  type Snapshot,
  type Unchecked,
} from '#libs/contracts';
import { type IntakeDeps, type Passage, type Throttle } from '#libs/intake';
import { answer } from '#libs/runtime';
import type { Address, StreamsClient } from '#libs/streams';
import { newTraceparent } from '#libs/tracing';

const BACKLOG_AGE_MS_MAX = 2000;

type InboundDeps = IntakeDeps & { replies: StreamsClient };
type Params = Partial<Record<string, string>>;

/** A route that takes no key, because dispatch checks a signature. Its pattern has a `:workspace`. */
export interface InboundRoute {
  pattern: string;
  /** The only headers that are passed on. */
  headers: string[];
  /** A name for the sender, if the workspace expects one at this address. */
  senderOf(snapshot: Snapshot, params: Params): string | undefined;
  messageOf(request: Unchecked, params: Params): InboundMessage;
}

const admitted = new WeakMap<FastifyRequest, { route: InboundRoute; partition: number; passage: Passage }>();

export function isInbound(request: FastifyRequest): boolean {
  return admitted.has(request);
}

/** Bounds these routes before any of a body is read. It must come before the guard that asks for a key. */
export function guardInbound(
  fastify: FastifyInstance,
  deps: InboundDeps,
  throttle: Throttle,
  routes: InboundRoute[],
): void {
  const routeAt = (url?: string): InboundRoute | undefined => routes.find(({ pattern }) => pattern === url);
  fastify.addHook('onRoute', (options) => {
    if (routeAt(options.url)) options.bodyLimit = INBOUND_BYTES_MAX;
  });
  fastify.addHook('onRequest', (request, reply, done) => {
    const route = routeAt(request.routeOptions.url);
    if (!route) return done();
    const params = request.params as Params;
    if (!Object.values(params).every((name) => Name.safeParse(name).success))
      throw new Refusal('not_found', 'There is no such route.');
    const found = deps.snapshots.locate(params.workspace ?? '');
    // An address that leads nowhere goes the same way, so that it is answered alike, in an outage too.
    const partition = found?.home.partition ?? 0;
    if (
      deps.backlogAgeMs(partition, ['inbound']) > BACKLOG_AGE_MS_MAX ||
      deps.backlogAgeMs(partition) > deps.bounds.backlogAgeMsMax
    )
      throw new Refusal('overloaded', 'The gateway is behind. Send this again later.', {
        retryAfterMs: 1000,
      });
    const sender = found && route.senderOf(found.snapshot, params);
    const passage = throttle.enter(
      sender === undefined ? 'strangers' : `${route.pattern} ${params.workspace} ${sender}`,
      Math.min(Number(request.headers['content-length'] ?? Infinity), INBOUND_BYTES_MAX),
    );
    reply.raw.once('close', () => passage.leave());
    admitted.set(request, { route, partition, passage });
    done();
  });
}

/** Hands the bytes to dispatch, and gives `status` only once it has made them durable. */
export async function passInbound(
  deps: InboundDeps,
  request: FastifyRequest,
  reply: FastifyReply,
  status: number,
): Promise<void> {
  const { route, partition, passage } = admitted.get(request) ?? assert.fail('a route ran without its guard');
  const params = request.params as Params;
  const body = (request.body as Buffer | undefined) ?? Buffer.alloc(0);
  passage.carry(body.length);
  const headers = route.headers.flatMap((name): [string, string][] => {
    const value = request.headers[name];
    return typeof value === 'string' ? [[name, value]] : [];
  });
  const message = route.messageOf(
    {
      v: 1,
      traceparent: newTraceparent(),
      workspace: params.workspace ?? '',
      receivedAt: Date.now(),
      headers: Object.fromEntries(headers),
      query: /\?(.*)/s.exec(request.url)?.[1] ?? '',
      body: body.toString('base64'),
    },
    params,
  );
  const address: Address = { stream: 'inbound', partition };
  const { error } = InboundReply.parse(await lastValueFrom(deps.replies.send(address, message)));
  if (error) answer(reply, httpStatusOf(error.code), JSON.stringify({ error }), error);
  else answer(reply, status, undefined);
}
