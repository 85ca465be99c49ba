import { Controller, Get, Inject, Param, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Receipt } from '#libs/contracts';
import { inquireAfterApproval, inquireAfterReceipt, waitMsOf } from '#libs/inquiry';
import { DEPS } from '#libs/runtime';
import { type EdgeDeps, visitOf } from './gate.js';

@Controller('v1')
export class InquiriesController {
  constructor(@Inject(DEPS) private readonly deps: EdgeDeps) {}

  @Get('receipts/:id')
  receipt(
    @Req() request: FastifyRequest,
    @Param('id') id: string,
    @Query('wait') wait: unknown,
  ): Promise<Receipt> {
    return inquireAfterReceipt(this.deps, visitOf(request), id, waitMsOf(wait));
  }

  @Get('approvals/:id')
  approval(
    @Req() request: FastifyRequest,
    @Param('id') id: string,
    @Query('wait') wait: unknown,
  ): Promise<object> {
    return inquireAfterApproval(this.deps, visitOf(request), id, waitMsOf(wait));
  }
}
