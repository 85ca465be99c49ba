import type { IncomingMessage } from 'node:http';
import type { FastifyRequest } from 'fastify';

const PREFIX = /^\/workspaces\/([a-z0-9_-]{1,64})(?=\/mcp(?:$|\?)|\/v1\/)/;

/** `/workspaces/acme/mcp` is the route `/mcp`, at acme's own address. */
export function withoutWorkspace({ url = '/' }: IncomingMessage): string {
  return url.replace(PREFIX, '');
}

/** The workspace that a request's address names, if it names one. */
export function workspaceNamedBy(request: FastifyRequest): string | undefined {
  return PREFIX.exec(request.originalUrl)?.[1];
}
