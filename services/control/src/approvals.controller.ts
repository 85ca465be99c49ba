import { Controller, Get, HttpCode, Inject, Param, Post, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import {
  type ApprovalDecision,
  type ApprovalDetail,
  type ApprovalView,
  idSchema,
  Name,
  type Person,
  REASON_LENGTH_MAX,
  Refusal,
} from '#libs/contracts';
import { bodyTextOf, DEPS } from '#libs/runtime';
import { APPROVALS_ROUTE, type ControlDeps, visitorOf } from './gate.js';
import { bodyOf, checked } from './input.js';

export const ApprovalsQuery = z.strictObject({
  state: z.enum(['pending', 'approved', 'rejected', 'spent', 'expired']).optional(),
  agent: Name.optional(),
  before: idSchema('apr').optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(50),
});
export const DecisionBody = z.strictObject({ reason: z.string().max(REASON_LENGTH_MAX).nullish() });

/** Someone who is only an approver sees only the requests of their groups. */
function viewerOf(request: FastifyRequest): Person | undefined {
  const visitor = visitorOf(request);
  return visitor?.roles.every((role) => role === 'approver') ? visitor.person : undefined;
}

@Controller(APPROVALS_ROUTE)
export class ApprovalsController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps) {}

  @Get()
  async list(
    @Param('ws') ws: string,
    @Query() query: unknown,
    @Req() request: FastifyRequest,
  ): Promise<object> {
    const filter = checked(ApprovalsQuery, query);
    const approvals = await this.deps.desk.list(
      await this.deps.admin.workspace(ws),
      filter,
      viewerOf(request),
    );
    return { approvals, nextBefore: approvals.length === filter.limit ? approvals.at(-1)?.id : undefined };
  }

  @Get(':id')
  async show(
    @Param('ws') ws: string,
    @Param('id') id: string,
    @Req() request: FastifyRequest,
  ): Promise<ApprovalDetail> {
    return this.deps.desk.show(await this.deps.admin.workspace(ws), id, viewerOf(request));
  }

  @Post(':id/approve')
  @HttpCode(200)
  approve(
    @Param('ws') ws: string,
    @Param('id') id: string,
    @Req() request: FastifyRequest,
  ): Promise<ApprovalView> {
    return this.decide(ws, id, 'approved', request);
  }

  @Post(':id/reject')
  @HttpCode(200)
  reject(
    @Param('ws') ws: string,
    @Param('id') id: string,
    @Req() request: FastifyRequest,
  ): Promise<ApprovalView> {
    return this.decide(ws, id, 'rejected', request);
  }

  private async decide(
    ws: string,
    id: string,
    decision: ApprovalDecision['decision'],
    request: FastifyRequest,
  ): Promise<ApprovalView> {
    const { person, signedIn } = visitorOf(request) ?? {};
    if (!person) {
      const message = "The admin token names nobody, so it cannot decide. Use an approver's personal token.";
      throw new Refusal('forbidden', message);
    }
    const given = bodyTextOf(request).trim() === '' ? undefined : bodyOf(DecisionBody, request).reason;
    const reason = given?.trim().toWellFormed() || undefined;
    return this.deps.desk.decide(await this.deps.admin.workspace(ws), id, {
      person,
      signedIn,
      decision,
      reason,
    });
  }
}
