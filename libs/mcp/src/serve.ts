import { errorBody, merged, Refusal } from '#libs/contracts';
import type { McpBackend, McpRequest, McpResponse } from './backend.js';
import { checkEra, checkLegacy, hasModernHeader, MODERN_VERSIONS, negotiate } from './era.js';
import { checkMediaTypes } from './headers.js';
import { pageOf } from './list.js';
import { listenToSession, subscribe } from './listen.js';
import { idOf, messageIn, parseBody, RpcError, type RpcId } from './message.js';
import { type Asked, httpRefusal, respond, rpcRefusal, serverInfoOf } from './respond.js';
import { cancelCall, serveCall } from './serve-call.js';
import { endSession, openSession, requireSession, SESSION_HEADER, sessionIdIn } from './session.js';

const CAPABILITIES = { tools: { listChanged: true } };

// Not every client listens for changes, so a list may be kept only briefly. Each agent has its own.
const CACHING = { ttlMs: 30_000, cacheScope: 'private' };

const ACCEPTED = { status: 202 };

/** Answers one HTTP request, in either era. Any replica may get the next. */
export async function serveMcp(request: McpRequest, backend: McpBackend): Promise<McpResponse> {
  const { headers } = request;
  let id: RpcId | undefined;
  try {
    if (request.method !== 'POST') return await serveSession(request, backend);
    checkMediaTypes(headers);
    const parsed = parseBody(request.body);
    id = idOf(parsed);
    const message = messageIn(parsed, id);
    if (!message) return ACCEPTED;
    const era = checkEra(message, headers);
    const sessionId = era === 'legacy' && message.method !== 'initialize' ? sessionIdIn(headers) : undefined;
    if (sessionId !== undefined) await requireSession(backend, sessionId);
    if (id !== undefined) return await answer(merged(message, { id, era, headers, sessionId }), backend);
    if (era === 'legacy' && message.method === 'notifications/cancelled')
      await cancelCall(message, sessionId, backend);
    return ACCEPTED;
  } catch (thrown) {
    if (thrown instanceof Refusal) return httpRefusal(thrown.body);
    if (thrown instanceof RpcError) return rpcRefusal(thrown, id);
    throw thrown;
  }
}

async function answer(asked: Asked, backend: McpBackend): Promise<McpResponse> {
  const { era, method, params } = asked;
  if (method === 'tools/call') return serveCall(asked, backend);
  if (method === 'tools/list') {
    const page = pageOf((await backend.listTools()).tools, params.cursor ?? undefined);
    return respond(asked, { ...page, ...(era === 'modern' && CACHING) }, backend);
  }
  if (era === 'modern' && method === 'server/discover')
    return respond(
      asked,
      { supportedVersions: MODERN_VERSIONS, capabilities: CAPABILITIES, ...CACHING },
      backend,
    );
  if (era === 'modern' && method === 'subscriptions/listen') return subscribe(asked, backend);
  if (era === 'legacy' && method === 'initialize') {
    const protocolVersion = negotiate(params.protocolVersion);
    const result = { protocolVersion, capabilities: CAPABILITIES, serverInfo: serverInfoOf(backend) };
    return { ...respond(asked, result, backend), headers: { [SESSION_HEADER]: await openSession(backend) } };
  }
  if (era === 'legacy' && method === 'ping') return respond(asked, {}, backend);
  // To a legacy client, 404 would mean that its session has ended.
  const status = era === 'modern' ? 404 : 200;
  throw new RpcError(status, 'method_not_found', 'There is no such method. This server offers tools only.');
}

async function serveSession({ method, headers }: McpRequest, backend: McpBackend): Promise<McpResponse> {
  const sessionId = hasModernHeader(headers) ? undefined : sessionIdIn(headers);
  if (sessionId === undefined || (method !== 'GET' && method !== 'DELETE')) {
    const error = errorBody(
      'method_not_allowed',
      'This endpoint takes POST and, in a session, GET and DELETE.',
    );
    return {
      ...httpRefusal(error),
      headers: { allow: sessionId === undefined ? 'POST' : 'GET, POST, DELETE' },
    };
  }
  checkLegacy(headers);
  if (method === 'GET') return listenToSession(headers, sessionId, backend);
  await endSession(backend, sessionId);
  return { status: 204 };
}
