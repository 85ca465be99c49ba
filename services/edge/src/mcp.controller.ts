import { All, Controller, Inject, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { payerOf, type ToolReply } from '#libs/contracts';
import { callWithElicitation } from '#libs/inquiry';
import { type McpBackend, serveMcp } from '#libs/mcp';
import { toolOf } from '#libs/route';
import { answer, bodyTextOf, DEPS, VERSION } from '#libs/runtime';
import { throughDiscovery } from './discovery.js';
import { callFor, type EdgeDeps, toolsFor, visitOf } from './gate.js';
import { authenticate } from './sign-in.js';
import { traceCall } from './tracing.js';

@Controller('mcp')
export class McpController {
  constructor(@Inject(DEPS) private readonly deps: EdgeDeps) {}

  @All()
  async serve(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const { status, headers, body, events, error } = await serveMcp(
      { method: request.method, headers: request.headers, body: bodyTextOf(request) },
      backendFor(this.deps, request, reply),
    );
    if (headers) void reply.headers(headers);
    if (events) void reply.send(events);
    else answer(reply, status, body, error);
  }
}

function backendFor(deps: EdgeDeps, request: FastifyRequest, reply: FastifyReply): McpBackend {
  const { snapshots, sessions, cancellations } = deps;
  const visit = visitOf(request);
  const { key } = visit;
  return {
    version: VERSION,
    listTools: async () => ({ tools: await toolsFor(deps, request) }),
    peekTool: async (name) => toolOf(await snapshots.current(key), name),
    callTool({ elicitation, ...asked }, following, rpc) {
      visit.following = following;
      const traceparent = traceCall(deps, request, reply, asked, rpc);
      return throughDiscovery(deps, request, { ...asked, traceparent }, (call) => {
        const makeCall = (): Promise<ToolReply> => callFor(deps, request, call);
        return elicitation ? callWithElicitation(deps, visit, call, elicitation, makeCall) : makeCall();
      });
    },
    openSession: (id, session) => sessions.open(key, id, session),
    useSession: (id, change) => sessions.use(key, id, change),
    endSession: (id) => sessions.end(key, id),
    cancelRequest: (name) => cancellations.cancelRequest(key, `${key.id} ${name}`),
    watchRequest: (name) => cancellations.watchRequest(key, `${key.id} ${name}`),
    hangUp: () => visit.hangUp(),
    takeSeat() {
      // A token for each case must not bring a share of the seats with it.
      const seat = deps.seats.take(payerOf({ ...key, keyId: key.id }).keyId);
      visit.isListening = true;
      return seat;
    },
    snapshotVersion: async () => (await snapshots.current(key)).version,
    async checkKey() {
      visit.key = await authenticate(deps, request, reply);
    },
    logFault: (err) => deps.log.error({ err, requestId: request.id }, 'a stream failed'),
  };
}
