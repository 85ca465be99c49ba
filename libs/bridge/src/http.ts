import { randomUUID } from 'node:crypto';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { bearerOf, sameToken } from '#libs/auth';
import { REQUEST_BYTES_MAX } from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '#libs/json';
import { idOf, LEGACY_VERSIONS, type Message, messageIn, negotiate, parseBody, RpcError } from '#libs/mcp';
import type { Response } from './child.js';
import type { StdioServer } from './stdio-server.js';

/** Past this, a client that does not read loses progress, and never its answer. */
const UNSENT_BYTES_MAX = 2 ** 20;

/** Serves `server` as Streamable HTTP of 2025. A session only keeps one client's ids from another's, so none is stored. */
export function serveBridge(server: StdioServer, token: string): RequestListener {
  const running = new Map<string, AbortController>();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    check(request, token);
    if (request.method === 'DELETE') return void response.writeHead(204).end();
    const body = parseBody(await bodyOf(request));
    const message = messageIn(body, idOf(body));
    const session = request.headers['mcp-session-id']?.toString();
    const keyOf = (id: Json | undefined): string => stringifyJson([session ?? randomUUID(), id]);
    if (message?.id === undefined) {
      if (message?.method === 'notifications/cancelled')
        running.get(keyOf(message.params.requestId))?.abort();
      return void response.writeHead(202).end();
    }

    const { id, method, params } = message;
    if (method === 'initialize') response.setHeader('mcp-session-id', randomUUID());
    if (method === 'initialize' || method === 'ping') {
      answer(response, id, { result: method === 'ping' ? {} : greetingOf(server.greeting, params) });
      return;
    }
    if (server.isBusy)
      throw new RpcError(429, 'invalid_request', 'Too many requests are waiting for the server.');
    const [key, cancelling] = [keyOf(id), new AbortController()];
    running.set(key, cancelling);
    const waiter = { cancelled: cancelling.signal, progress: progressTo(response, message) };
    const answered = await server.request(method, params, waiter);
    if (running.get(key) === cancelling) running.delete(key);
    answer(response, id, answered);
  }

  return (request, response) => {
    serve(request, response).catch((error: unknown) => {
      if (!(error instanceof RpcError)) return void response.destroy();
      response.statusCode = error.status;
      if (error.status === 401) response.setHeader('www-authenticate', 'Bearer');
      if (error.status === 405) response.setHeader('allow', 'POST, DELETE');
      answer(response, null, { error: { code: error.code, message: error.message } });
    });
  };
}

/** Before any of the body is read. */
function check({ headers, method, url = '' }: IncomingMessage, token: string): void {
  const refuse = (status: number, message: string): never => {
    throw new RpcError(status, 'invalid_request', message);
  };
  const version = headers['mcp-protocol-version']?.toString();
  if (!sameToken(bearerOf(headers.authorization) ?? '', token))
    refuse(401, 'Send the bridge\'s token as "Authorization: Bearer …".');
  if (headers.origin !== undefined) refuse(403, 'The bridge takes no requests from web pages.');
  if (!/^\/mcp\/?(\?|$)/.test(url)) refuse(404, 'The endpoint is /mcp.');
  if (method !== 'POST' && method !== 'DELETE') refuse(405, 'Send a POST.');
  if (version !== undefined && !LEGACY_VERSIONS.includes(version))
    refuse(400, `The protocol version must be one of ${LEGACY_VERSIONS.join(', ')}.`);
}

async function bodyOf(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  // Read to its end, so that the client can hear the refusal.
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) <= REQUEST_BYTES_MAX) chunks.push(chunk);
  }
  if (bytes <= REQUEST_BYTES_MAX) return Buffer.concat(chunks).toString();
  throw new RpcError(413, 'invalid_request', `The body is larger than ${REQUEST_BYTES_MAX / 2 ** 20} MiB.`);
}

/** The server's own, less what would need a stream to every client. */
function greetingOf({ capabilities, ...greeting }: JsonObject, offer: JsonObject): JsonObject {
  const offered = ['tools', 'prompts', 'resources', 'completions'].filter(
    (name) => isJsonObject(capabilities) && capabilities[name] !== undefined,
  );
  return {
    ...greeting,
    protocolVersion: negotiate(offer.protocolVersion),
    capabilities: Object.fromEntries(offered.map((name) => [name, {}])),
  };
}

function progressTo(
  response: ServerResponse,
  { meta: { progressToken } }: Message,
): ((params: JsonObject) => void) | undefined {
  if (progressToken === undefined) return undefined;
  return (params) => {
    if (!response.headersSent)
      response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
    if (response.writableLength < UNSENT_BYTES_MAX)
      response.write(eventOf({ method: 'notifications/progress', params: { ...params, progressToken } }));
  };
}

function answer(response: ServerResponse, id: Json, answered: Response): void {
  if (response.headersSent) response.end(eventOf({ id, ...answered }));
  else
    response
      .setHeader('content-type', 'application/json')
      .end(stringifyJson({ jsonrpc: '2.0', id, ...answered }));
}

function eventOf(message: object): string {
  return `event: message\ndata: ${stringifyJson({ jsonrpc: '2.0', ...message })}\n\n`;
}
