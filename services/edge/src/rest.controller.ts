import { Controller, Get, Inject, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { restAnswerOf, restArgumentsOf } from '#libs/intake';
import { answer, bodyTextOf, DEPS } from '#libs/runtime';
import { throughDiscovery } from './discovery.js';
import { callFor, type EdgeDeps, toolsFor } from './gate.js';
import { traceCall } from './tracing.js';

@Controller('v1')
export class RestController {
  constructor(@Inject(DEPS) private readonly deps: EdgeDeps) {}

  @Get('tools')
  async tools(@Req() request: FastifyRequest): Promise<object> {
    const tools = await toolsFor(this.deps, request);
    return {
      tools: [...tools].map(({ id, listedName, description, inputSchema, readOnly, destructive }) => ({
        id,
        name: listedName,
        description,
        inputSchema,
        readOnly,
        destructive,
      })),
    };
  }

  // A wildcard, because an identity may hold slashes.
  @Post('tools/*')
  async call(
    @Req() request: FastifyRequest<{ Params: { '*': string } }>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const tool = request.params['*'];
    const traceparent = traceCall(this.deps, request, reply, { tool });
    const asked = { tool, traceparent, args: restArgumentsOf(bodyTextOf(request)) };
    const answered = await throughDiscovery(this.deps, request, asked, (call) =>
      callFor(this.deps, request, call),
    );
    const { status, body } = restAnswerOf(answered);
    if (answered.replayed) void reply.header('idempotent-replayed', 'true');
    answer(reply, status, body, answered.error);
  }
}
