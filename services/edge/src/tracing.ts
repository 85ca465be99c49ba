import type { FastifyReply, FastifyRequest } from 'fastify';
import { isDiscoveryTool } from '#libs/discover';
import { isBuiltIn } from '#libs/inquiry';
import { stringifyJson } from '#libs/json';
import type { RpcRequest } from '#libs/mcp';
import { toolOf } from '#libs/route';
import { errorSentTo } from '#libs/runtime';
import { answered, type McpFacts, requestSpan, traceparentIn, traceparentOf } from '#libs/tracing';
import { type EdgeDeps, visitOf } from './gate.js';

/** Joins a call to its caller's trace, or begins one. What the call itself offers comes before the header. */
export function traceCall(
  { tracer, snapshots }: EdgeDeps,
  request: FastifyRequest,
  reply: FastifyReply,
  { tool, traceparent }: { tool?: string; traceparent?: string } = {},
  rpc?: RpcRequest,
): string {
  const visit = visitOf(request);
  const parent = traceparentIn(traceparent) ?? traceparentIn(request.headers.traceparent);
  const known = (name: string): string | undefined => {
    if (isBuiltIn(name) || isDiscoveryTool(name)) return name;
    const snapshot = snapshots.locate(visit.key.workspace)?.snapshot;
    return snapshot && toolOf(snapshot, name)?.id;
  };
  const span = tracer?.start(
    requestSpan({
      caller: visit.key,
      parent,
      startedAt: visit.startedAt,
      requestId: request.id,
      route: request.routeOptions.url ?? '',
      tool: tool && known(tool),
      mcp: rpc && factsOf(rpc),
    }),
  );
  if (span) {
    const end = (): void => {
      const error = visit.reply?.error ?? visit.refusal?.body ?? errorSentTo(reply) ?? visit.relayed;
      const status = reply.raw.writableFinished ? reply.raw.statusCode : 499;
      span.end(answered(status, visit.reply?.receipt, error, rpc !== undefined));
    };
    if (reply.raw.closed) end();
    else reply.raw.once('close', end);
  }
  return (visit.traceparent = span?.traceparent ?? traceparentOf(parent));
}

function factsOf({ id, headers, sessionId }: RpcRequest): McpFacts {
  const requestId = typeof id === 'string' ? id : stringifyJson(id);
  return {
    // As with X-Request-Id: only what is plain, and too short to be a key.
    requestId: /^[\w.:-]{1,64}$/.test(requestId) ? requestId : undefined,
    protocolVersion: headers['mcp-protocol-version']?.toString(),
    sessionId,
  };
}
