import type { ServerResponse } from 'node:http';
import { type Seen, Vendor } from './vendor.js';

const MODERN = '2026-07-28';

interface Message {
  id?: string | number;
  method?: string;
  params?: {
    name?: string;
    arguments?: Record<string, unknown>;
    cursor?: string;
    requestId?: string | number;
    _meta?: Record<string, unknown>;
  };
}

/** One `tools/call`, as the tool that serves it sees it. */
export interface RemoteCall {
  name: string;
  args: Record<string, unknown>;
  /** The HTTP request, whose `body` keeps every digit. */
  request: Seen;
  response: ServerResponse;
  /** Aborts when the client cancels, in the way of the server's era. */
  cancelled: AbortSignal;
  /** Sends a message ahead of the result, which makes the answer a stream. A string is sent as it stands. */
  send: (message: object | string) => void;
  /** Does nothing unless the client asked for progress. */
  progress: (progress: number, total?: number, message?: string) => void;
}

export interface RemoteTool {
  name: string;
  /** Gives the result: an object, or JSON text. What it throws becomes a JSON-RPC error. Echoes by default. */
  run?: (call: RemoteCall) => unknown;
  /** The rest is listed as it is. */
  [listed: string]: unknown;
}

export interface RemoteOptions {
  tools: RemoteTool[];
  /** The only era that it speaks. A legacy server has sessions. */
  era?: 'legacy' | 'modern';
  /** Every answer is a stream, which opens with a log message. */
  streams?: boolean;
  pageSize?: number;
  /** Which Authorization headers it takes. */
  accepts?: (authorization: string | undefined) => boolean;
}

/** A remote MCP server on loopback. `options` may be changed while it runs. */
export class Remote {
  readonly calls: RemoteCall[] = [];
  readonly sessions = new Set<string>();
  /** Sees each message first, and gives true if it has answered. */
  intercept?: (message: Message, response: ServerResponse, request: Seen) => boolean;
  private readonly running = new Map<string, AbortController>();
  private opened = 0;

  constructor(
    private readonly vendor: Vendor,
    readonly options: RemoteOptions,
  ) {
    vendor.respond = (request, response) => this.serve(request, response);
  }

  get url(): string {
    return `${this.vendor.url}/mcp`;
  }

  get seen(): Seen[] {
    return this.vendor.seen;
  }

  stop(): Promise<void> {
    return this.vendor.stop();
  }

  private async serve(request: Seen, response: ServerResponse): Promise<unknown> {
    const { era = 'legacy', accepts, streams } = this.options;
    const message = JSON.parse(request.body || '{}') as Message;
    const { id, method, params = {} } = message;
    const session = String(request.headers['mcp-session-id']);
    const send = (event: object | string): void => {
      if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
      const data = typeof event === 'string' ? event : JSON.stringify({ jsonrpc: '2.0', ...event });
      response.write(`event: message\ndata: ${data}\n\n`);
    };
    const answer = (member: 'result' | 'error', value: unknown, status = 200): ServerResponse => {
      const json = typeof value === 'string' ? value : JSON.stringify(value);
      const text = `{"jsonrpc":"2.0","id":${JSON.stringify(status === 200 ? id : null)},"${member}":${json}}`;
      if (response.writableEnded) return response;
      if (streams && status === 200)
        send({ method: 'notifications/message', params: { level: 'info', data: 'hello' } });
      if (response.headersSent) send(text);
      else response.writeHead(status, { 'content-type': 'application/json' }).write(text);
      return response.end();
    };
    const refuse = (status: number, said: string): ServerResponse =>
      answer('error', { code: -32000, message: said }, status);

    if (this.intercept?.(message, response, request)) return;
    if (accepts && !accepts(request.headers.authorization)) return response.writeHead(401).end();
    if (request.method === 'DELETE')
      return response.writeHead(this.sessions.delete(session) ? 200 : 404).end();
    if (request.method !== 'POST') return response.writeHead(405).end();
    if (era === 'modern') {
      if (request.headers['mcp-protocol-version'] !== MODERN)
        return refuse(400, 'Unsupported protocol version');
      if (method === 'server/discover')
        return answer('result', { supportedVersions: [MODERN], capabilities: { tools: {} } });
    } else if (method === 'initialize') {
      const fresh = `session-${++this.opened}`;
      this.sessions.add(fresh);
      response.setHeader('mcp-session-id', fresh);
      const serverInfo = { name: 'mock', version: '1' };
      return answer('result', { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo });
    } else if (!this.sessions.has(session))
      return refuse(session === 'undefined' ? 400 : 404, 'No such session');

    if (method === 'notifications/cancelled')
      this.running.get(`${session} ${String(params.requestId)}`)?.abort();
    if (id === undefined || method === undefined) return response.writeHead(202).end();
    if (method === 'tools/list') return answer('result', this.page(Number(params.cursor ?? 0)));
    const tool = this.options.tools.find(({ name }) => method === 'tools/call' && name === params.name);
    if (!tool) return answer('error', { code: -32602, message: 'Unknown tool' });

    const cancelling = new AbortController();
    if (era === 'legacy') this.running.set(`${session} ${id}`, cancelling);
    else response.on('close', () => response.writableEnded || cancelling.abort());
    const progressToken = params._meta?.progressToken;
    const call: RemoteCall = {
      name: tool.name,
      args: params.arguments ?? {},
      request,
      response,
      cancelled: cancelling.signal,
      send,
      progress(progress, total, text) {
        if (progressToken !== undefined)
          send({
            method: 'notifications/progress',
            params: { progressToken, progress, total, message: text },
          });
      },
    };
    this.calls.push(call);
    try {
      answer('result', await (tool.run ?? echo)(call));
    } catch (error) {
      const {
        code = -32603,
        message: said,
        data,
      } = error as { code?: number; message: string; data?: object };
      answer('error', { code, message: said, data });
    }
    return undefined;
  }

  private page(from: number): object {
    const { tools, pageSize = tools.length } = this.options;
    const to = from + pageSize;
    return {
      tools: tools.slice(from, to).map((tool) => ({ inputSchema: { type: 'object' }, ...tool })),
      nextCursor: to < tools.length ? String(to) : undefined,
    };
  }
}

function echo({ args }: RemoteCall): object {
  return { content: [{ type: 'text', text: JSON.stringify(args) }], structuredContent: args };
}

export async function startRemote(options: RemoteOptions): Promise<Remote> {
  return new Remote(await Vendor.start(), options);
}
