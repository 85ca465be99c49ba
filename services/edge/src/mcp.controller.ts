import { All, Controller, Inject, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Refusal } from '#libs/contracts';
import { listTools } from '#libs/intake';
import { serveMcp } from '#libs/mcp';
import { answer, bodyTextOf, DEPS, VERSION } from '#libs/runtime';
import { callFor, type EdgeDeps, visitOf } from './gate.js';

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
        listTools: () => listTools(this.deps, visitOf(request).key),
        callTool: (call) => callFor(this.deps, request, call),
      },
    );
    answer(reply, status, body, error);
  }
}
