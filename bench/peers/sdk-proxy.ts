import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { TOOLS } from '../workload.js';
import { forward } from './forward.js';
import { listen } from './listen.js';

const inputSchema = z.object({ body: z.object({ sku: z.string(), quantity: z.number() }) });

const handle = toNodeHandler(
  createMcpHandler(() => {
    const server = new McpServer({ name: 'proxy', version: '1' });
    server.registerTool(TOOLS.plain, { inputSchema }, async ({ body }) => ({
      content: [{ type: 'text', text: await forward(body) }],
    }));
    return server;
  }),
);
await listen(createServer((request, response) => void handle(request, response)));
