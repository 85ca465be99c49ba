import { type ErrorBody, httpStatusOf, type ListedTool, Refusal, type ToolReply } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import { callIn, callResultOf, type RpcResult, type ToolCall } from './call.js';
import { elicitationIn } from './elicitation.js';
import { checkEra, type Era, MODERN_VERSIONS, negotiate } from './era.js';
import { checkMediaTypes, type RequestHeaders } from './headers.js';
import { pageOf } from './list.js';
import { idOf, type Message, messageIn, parseBody, RpcError, type RpcId } from './message.js';

export interface McpRequest {
  headers: RequestHeaders;
  body: string;
}

export interface McpResponse {
  status: number;
  /** JSON text. */
  body?: string;
  /** The refusal behind an HTTP error, which may call for headers of its own. */
  error?: ErrorBody;
}

/** The gateway, as one authenticated caller sees it. Either method may throw a `Refusal`. */
export interface McpBackend {
  version: string;
  /** The same set object comes back for as long as the list is unchanged. Listed names are unique in it. */
  listTools(): Promise<{ tools: ReadonlySet<ListedTool> }>;
  callTool(call: ToolCall): Promise<ToolReply>;
}

const CAPABILITIES = { tools: {} };

// No notice of a change is sent, so a client may keep a list only briefly. Each agent has its own.
const CACHING = { ttlMs: 30_000, cacheScope: 'private' };

/** Answers one POST, in either era. Nothing is remembered from one request to the next. */
export async function serveMcp({ headers, body }: McpRequest, backend: McpBackend): Promise<McpResponse> {
  let id: RpcId | undefined;
  try {
    checkMediaTypes(headers);
    const parsed = parseBody(body);
    id = idOf(parsed);
    const message = messageIn(parsed, id);
    const era = message && checkEra(message, headers);
    if (!message || !era || id === undefined) return { status: 202 };

    if (message.method !== 'tools/call')
      return respond(id, era, await resultFor(message, era, backend), backend);
    const elicitation = era === 'modern' ? elicitationIn(message) : undefined;
    const call = callIn(message, headers);
    const reply = await backend.callTool({ ...call, elicitation }).catch(replyOfRefusal);
    // These two are for the client, which must get a new key or wait. The model can do neither.
    if (reply.error?.code === 'unauthorized' || reply.error?.code === 'not_ready') {
      return httpRefusal(reply.error, reply);
    }
    return respond(id, era, callResultOf(reply, call), backend);
  } catch (thrown) {
    if (thrown instanceof Refusal) return httpRefusal(thrown.body, {});
    if (!(thrown instanceof RpcError)) throw thrown;
    const { status, code, message, data } = thrown;
    return {
      status,
      body: stringifyJson({ jsonrpc: '2.0', id: id ?? null, error: { code, message, data } }),
    };
  }
}

async function resultFor({ method, params }: Message, era: Era, backend: McpBackend): Promise<RpcResult> {
  if (method === 'tools/list') {
    const page = pageOf((await backend.listTools()).tools, params.cursor ?? undefined);
    return { ...page, ...(era === 'modern' && CACHING) };
  }
  if (era === 'modern' && method === 'server/discover') {
    return { supportedVersions: MODERN_VERSIONS, capabilities: CAPABILITIES, ...CACHING };
  }
  if (era === 'legacy' && method === 'initialize') {
    const protocolVersion = negotiate(params.protocolVersion);
    return { protocolVersion, capabilities: CAPABILITIES, serverInfo: serverInfoOf(backend) };
  }
  if (era === 'legacy' && method === 'ping') return {};
  // To a legacy client, 404 would mean that its session has ended.
  const status = era === 'modern' ? 404 : 200;
  throw new RpcError(status, 'method_not_found', 'There is no such method. This server offers tools only.');
}

function respond(id: RpcId, era: Era, result: RpcResult, backend: McpBackend): McpResponse {
  const modern = era === 'modern' && {
    resultType: result.resultType ?? 'complete',
    _meta: { ...result._meta, 'io.modelcontextprotocol/serverInfo': serverInfoOf(backend) },
  };
  return { status: 200, body: stringifyJson({ jsonrpc: '2.0', id, result: { ...result, ...modern } }) };
}

function serverInfoOf({ version }: McpBackend): object {
  return { name: 'counterfoil', version };
}

function replyOfRefusal(thrown: unknown): ToolReply {
  if (thrown instanceof Refusal) return { error: thrown.body };
  throw thrown;
}

function httpRefusal(error: ErrorBody, { receipt }: ToolReply): McpResponse {
  return { status: httpStatusOf(error.code), body: stringifyJson({ error, receipt }), error };
}
