import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { within } from '#libs/async';
import { type ErrorBody, errorBody, httpStatusOf, type Logger, newId, Refusal } from '#libs/contracts';

const REQUEST_TIMEOUT_MS = 30_000;
const LINGER_MS = 5000;
const utf8 = new TextDecoder('utf-8', { fatal: true });

const BAD_URL = errorBody('invalid_request', 'The URL has a broken "%" escape, or a part that is too long.');
const errorsSent = new WeakMap<FastifyReply, ErrorBody>();

/** Sees each request as it starts, even one whose URL cannot be routed. */
export type Observer = (request: FastifyRequest, reply: FastifyReply) => void;

/** Gives true if it has taken the request, which Fastify then never sees. */
export type EarlyAnswer = (request: IncomingMessage, response: ServerResponse) => boolean;

export interface RequestHooks {
  answerEarly?: EarlyAnswer;
  observe?: Observer;
  /** What the log says of a failed request's call. */
  idsOf?: (request: FastifyRequest) => object;
  /** Gives the URL that a request is routed by. */
  rewriteUrl?: (request: IncomingMessage) => string;
}

/** Fastify with bodies left as bytes, so that each route parses its own, once. */
export function createAdapter(
  bodyLimit: number,
  { answerEarly, observe, rewriteUrl }: RequestHooks,
): FastifyAdapter {
  const adapter = new FastifyAdapter({
    rewriteUrl,
    bodyLimit,
    requestTimeout: REQUEST_TIMEOUT_MS,
    http: { headersTimeout: 10_000, requestTimeout: REQUEST_TIMEOUT_MS, connectionsCheckingInterval: 1000 },
    routerOptions: { maxParamLength: 2048 },
    genReqId: requestIdOf,
    skipMiddie: true,
    // A request that has reached a replica as it drains is answered: a write cannot simply be sent elsewhere.
    return503OnClosing: false,
    // No hook runs for these, and Fastify's own answer would repeat the URL.
    frameworkErrors(_error: Error, request: FastifyRequest, reply: FastifyReply) {
      observe?.(request, reply);
      refuse(reply, BAD_URL);
    },
  });
  const fastify = adapter.getInstance();
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  if (observe) {
    fastify.addHook('onRequest', (request, reply, done) => {
      observe(request, reply);
      done();
    });
  }
  if (answerEarly) {
    fastify.server.removeAllListeners('request').on('request', (request, response) => {
      if (!answerEarly(request, response)) fastify.routing(request, response);
    });
  }
  return adapter;
}

/** The caller's `X-Request-Id` if it is plain and too short to be a key, or else a new id. */
export function requestIdOf({ headers }: Pick<IncomingMessage, 'headers'>): string {
  const offered = headers['x-request-id'];
  return typeof offered === 'string' && /^[\w.:-]{1,64}$/.test(offered) ? offered : newId('req');
}

export function bodyTextOf(request: FastifyRequest): string {
  if ((request.headers['content-encoding'] ?? 'identity').toLowerCase() !== 'identity')
    throw new Refusal('unsupported_media_type', 'Send the body uncompressed, with no Content-Encoding.');
  try {
    return utf8.decode(request.body as Buffer | undefined);
  } catch {
    throw new Refusal('invalid_request', 'The body is not UTF-8.');
  }
}

/** Sends JSON text, with the headers that `error` calls for. */
export function answer(
  reply: FastifyReply,
  status: number,
  body: string | Readable | undefined,
  error?: ErrorBody,
): void {
  if (error) errorsSent.set(reply, error);
  if (error?.retryAfterMs !== undefined)
    void reply.header('retry-after', Math.ceil(error.retryAfterMs / 1000));
  if (status === 401 && !reply.hasHeader('www-authenticate')) void reply.header('www-authenticate', 'Bearer');
  if (body !== undefined) void reply.type('application/json');
  void reply.code(status).send(body);
}

export function errorSentTo(reply: FastifyReply): ErrorBody | undefined {
  return errorsSent.get(reply);
}

function refuse(reply: FastifyReply, error: ErrorBody, text = JSON.stringify({ error })): void {
  const { raw: request } = reply.request;
  void reply.header('content-length', Buffer.byteLength(text));
  const body = request.complete ? text : Readable.from(lingering(text, request));
  answer(reply, httpStatusOf(error.code), body, error);
}

// Closing on a client that is still sending resets the connection, and it never reads why.
async function* lingering(text: string, request: IncomingMessage): AsyncGenerator<string> {
  yield text;
  await within(LINGER_MS, finished(request.resume())).catch(() => undefined);
}

/** Gives every failure the one shape, `{error: {code, message, retryable}}`. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  constructor(
    private readonly log: Logger,
    private readonly idsOf?: RequestHooks['idsOf'],
  ) {}

  catch(thrown: unknown, host: ArgumentsHost): void {
    this.send(thrown, host.switchToHttp().getResponse<FastifyReply>());
  }

  /** `wording` is for a route whose clients expect another shape. */
  send(
    thrown: unknown,
    reply: FastifyReply,
    wording?: (error: ErrorBody) => { headers: Record<string, string>; body: Buffer },
  ): void {
    const error = this.bodyOf(thrown, reply.request.routeOptions.bodyLimit);
    if (error.code === 'internal')
      this.log.error(
        { err: thrown, requestId: reply.request.id, ...this.idsOf?.(reply.request) },
        'a request failed',
      );
    const worded = wording?.(error);
    refuse(reply.headers(worded?.headers ?? {}), error, worded?.body.toString());
  }

  private bodyOf(thrown: unknown, bodyLimit: number): ErrorBody {
    if (thrown instanceof Refusal) return thrown.body;
    const status =
      thrown instanceof HttpException
        ? thrown.getStatus()
        : ((thrown as { statusCode?: number }).statusCode ?? 500);
    if (status === 404) return errorBody('not_found', 'There is no such route.');
    if (status === 413) {
      const size = bodyLimit < 2 ** 20 ? `${bodyLimit / 1024} KiB` : `${bodyLimit / 2 ** 20} MiB`;
      return errorBody('too_large', `The body is over the limit of ${size}.`);
    }
    if (status === 415) return errorBody('unsupported_media_type', 'Send "Content-Type: application/json".');
    return status < 500
      ? errorBody('invalid_request', 'The request is malformed.')
      : errorBody('internal', 'The gateway failed. Its log has the cause.');
  }
}
