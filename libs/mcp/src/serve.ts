import type { ReplyMessage, Tool } from '#libs/contracts';
import { type JsonObject, parseJson, RawJson, stringifyJson } from '#libs/json';

export interface McpRequest {
  headers: Partial<Record<string, string | string[]>>;
  body: string;
}

export interface McpResponse {
  status: number;
  headers?: Record<string, string>;
  /** JSON text. */
  body?: string;
}

/** The gateway, as one authenticated caller sees it. Either method may throw a `Refusal`. */
export interface McpBackend {
  version: string;
  /** The same set object comes back for as long as the list is unchanged. */
  listTools(): Promise<{ snapshotVersion: number; tools: ReadonlySet<Tool> }>;
  callTool(call: {
    tool: string;
    args: JsonObject;
    idempotencyKey?: string;
    traceparent?: string;
  }): Promise<ReplyMessage>;
}

export async function serveMcp(request: McpRequest, backend: McpBackend): Promise<McpResponse> {
  const { id, method, params } = parseJson(request.body) as {
    id?: number;
    method: string;
    params: JsonObject;
  };
  const answer = (result: unknown): McpResponse => ({
    status: 200,
    body: stringifyJson({ jsonrpc: '2.0', id, result }),
  });
  if (id === undefined) return { status: 202 };
  if (method === 'initialize') {
    return answer({
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 'counterfoil', version: backend.version },
    });
  }
  if (method === 'tools/list') {
    const { tools } = await backend.listTools();
    return answer({
      tools: [...tools].map(({ listedName, inputSchema }) => ({ name: listedName, inputSchema })),
    });
  }
  const { result, error, receipt } = await backend.callTool({
    tool: params.name as string,
    args: (params.arguments ?? {}) as JsonObject,
  });
  return answer({
    content: [{ type: 'text', text: error?.message ?? result?.body ?? '' }],
    structuredContent: result?.body.startsWith('{') ? new RawJson(result.body) : undefined,
    isError: error !== undefined,
    _meta: { 'counterfoil/receipt': receipt, 'counterfoil/error': error },
  });
}
