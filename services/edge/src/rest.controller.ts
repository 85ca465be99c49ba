import { Controller, Get, Inject, Param, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { isId, type Receipt, Refusal } from '#libs/contracts';
import { listTools, restAnswerOf, restArgumentsOf } from '#libs/intake';
import { answer, bodyTextOf, DEPS } from '#libs/runtime';
import { callFor, type EdgeDeps, visitOf } from './gate.js';

@Controller('v1')
export class RestController {
  constructor(@Inject(DEPS) private readonly deps: EdgeDeps) {}

  @Get('tools')
  async tools(@Req() request: FastifyRequest): Promise<object> {
    const { tools } = await listTools(this.deps, visitOf(request).key);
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
    const answered = await callFor(this.deps, request, {
      tool: request.params['*'],
      args: restArgumentsOf(bodyTextOf(request)),
    });
    const { status, body } = restAnswerOf(answered);
    if (answered.replayed) void reply.header('idempotent-replayed', 'true');
    answer(reply, status, body, answered.error);
  }

  @Get('receipts/:id')
  async receipt(@Req() request: FastifyRequest, @Param('id') receiptId: string): Promise<Receipt> {
    const { workspace, partition, agent } = visitOf(request).key;
    const receipt = isId('rcpt', receiptId)
      ? await this.deps.replies.ask<Receipt>(partition, { v: 1, kind: 'receipt', workspace, receiptId })
      : null;
    if (receipt?.agent !== agent)
      throw new Refusal('not_found', 'You have no receipt with that id. A call in flight has none yet.');
    return receipt;
  }
}
