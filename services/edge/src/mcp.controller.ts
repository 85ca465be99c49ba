import { All, Controller, Inject, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Refusal, type ToolReply } from '#libs/contracts';
import { callWithElicitation } from '#libs/inquiry';
import { serveMcp } from '#libs/mcp';
import { answer, bodyTextOf, DEPS, VERSION } from '#libs/runtime';
import { callFor, type EdgeDeps, toolsFor, visitOf } from './gate.js';

@Controller('mcp')
export class McpController {
  constructor(@Inject(DEPS) private readonly deps: EdgeDeps) {}

  @All()
  async serve(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    if (request.method !== 'POST') {
      void reply.header('allow', 'POST');
      throw new Refusal('method_not_allowed', 'This endpoint takes POST only.');
    }
    const { status, body, error } = await serveMcp(
      { headers: request.headers, body: bodyTextOf(request) },
      {
        version: VERSION,
        listTools: async () => ({ tools: await toolsFor(this.deps, request) }),
        callTool: ({ elicitation, ...call }) => {
          const makeCall = (): Promise<ToolReply> => callFor(this.deps, request, call);
          return elicitation
            ? callWithElicitation(this.deps, visitOf(request), call, elicitation, makeCall)
            : makeCall();
        },
      },
    );
    answer(reply, status, body, error);
  }
}
