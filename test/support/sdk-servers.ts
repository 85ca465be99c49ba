import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer as McpServer1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

const greeting = (text) => ({ content: [{ type: 'text', text }] });

async function listening(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    stop: () => server.close().closeAllConnections(),
  };
}

/** A server of 2025 with sessions. Like the SDK's own examples, it answers 400 to one that it has forgotten. */
export async function startSdk1Server() {
  const sessions = new Map();
  const running = await listening(async (request, response) => {
    let transport = sessions.get(request.headers['mcp-session-id']);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, transport),
      });
      const server = new McpServer1({ name: 'one', version: '1' });
      server.registerTool('greet', { inputSchema: { who: z.string() } }, ({ who }) =>
        greeting(`hello ${who}`),
      );
      await server.connect(transport);
    }
    await transport.handleRequest(request, response);
  });
  return { ...running, sessions };
}

/** A server of 2026 alone, which wants its argument in a header too. */
export function startSdk2Server() {
  const create = () => {
    const server = new McpServer({ name: 'two', version: '1' });
    const inputSchema = z.object({ who: z.string().meta({ 'x-mcp-header': 'Who' }) });
    server.registerTool('greet', { inputSchema }, ({ who }) => greeting(`hello ${who}`));
    return server;
  };
  return listening(toNodeHandler(createMcpHandler(create, { legacy: 'reject' })));
}
