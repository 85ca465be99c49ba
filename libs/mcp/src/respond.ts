import { type ErrorBody, httpStatusOf, merged, type ToolReply } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import type { McpBackend, McpResponse } from './backend.js';
import type { RpcResult } from './call.js';
import type { Era } from './era.js';
import type { Message, RpcError, RpcId } from './message.js';
import type { RequestHeaders } from './headers.js';

/** A request that has passed the checks of its era. */
export interface Asked extends Message {
  id: RpcId;
  era: Era;
  headers: RequestHeaders;
  sessionId?: string;
}

export function respond({ id, era }: Asked, result: RpcResult, backend: McpBackend): McpResponse {
  const modern = era === 'modern' && {
    resultType: result.resultType ?? 'complete',
    _meta: { ...result._meta, 'io.modelcontextprotocol/serverInfo': serverInfoOf(backend) },
  };
  return {
    status: 200,
    body: stringifyJson({ jsonrpc: '2.0', id, result: modern ? merged(result, modern) : result }),
  };
}

export function serverInfoOf({ version }: McpBackend): object {
  return { name: 'counterfoil', version };
}

export function rpcRefusal({ status, code, message, data }: RpcError, id: RpcId | undefined): McpResponse {
  return { status, body: stringifyJson({ jsonrpc: '2.0', id: id ?? null, error: { code, message, data } }) };
}

export function httpRefusal(error: ErrorBody, { receipt }: ToolReply = {}): McpResponse {
  return { status: httpStatusOf(error.code), body: stringifyJson({ error, receipt }), error };
}
