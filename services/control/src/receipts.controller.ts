import { Controller, Get, HttpCode, Inject, Param, Post, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { receiptsCsv } from '#libs/admin';
import {
  CaseId,
  isId,
  Name,
  Outcome,
  type Receipt,
  Refusal,
  type Resolved,
  Verification,
} from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import { download } from './download.js';
import { By, type ControlDeps } from './gate.js';
import { bodyOf, checked, Count, From, To } from './input.js';

const Text = z.string().regex(/^\P{Cc}+$/u, 'must be text with no control characters');
export const Filter = z.strictObject({
  agent: Name.optional(),
  case: CaseId.optional(),
  tool: Text.optional(),
  outcome: Outcome.optional(),
  verification: Verification.optional(),
  vendorId: Text.optional(),
  q: z
    .string()
    .trim()
    .max(500)
    .pipe(Text)
    .optional()
    .describe("The whole id of a receipt, a case or the vendor, or part of an agent's or a tool's name."),
  attention: z
    .enum(['true', 'false'])
    .transform((text) => text === 'true')
    .optional()
    .describe('Only those that are unknown or contradicted.'),
  from: From.transform(Date.parse).optional(),
  to: To.transform(Date.parse).optional(),
});
export const Page = Filter.extend({
  before: Count.optional().describe('The `nextBefore` of the page before.'),
  limit: Count.pipe(z.number().min(1).max(1000)).default(50).describe('From 1 to 1,000. The default is 50.'),
});
export const EraseBody = z.strictObject({ reason: z.string().min(1).max(500).optional() });
export const ResolveBody = z.strictObject({
  outcome: Outcome.extract(['succeeded', 'failed']),
  reason: z.string().trim().min(1).max(500),
});

@Controller('admin/v1/workspaces/:ws')
export class ReceiptsController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps) {}

  @Get('receipts')
  async receipts(@Param('ws') ws: string, @Query() query: unknown): Promise<object> {
    const filter = checked(Page, query);
    const { workspace } = await this.deps.admin.workspace(ws);
    const receipts = await this.deps.tables.ledger.receipts(workspace, filter);
    return { receipts, nextBefore: receipts[filter.limit - 1]?.positions[0] };
  }

  @Get('receipts.csv')
  async csv(@Param('ws') ws: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    const filter = checked(Filter, query);
    const { workspace } = await this.deps.admin.workspace(ws);
    const rows = receiptsCsv(this.deps.tables.ledger, workspace, filter);
    await download(reply, 'text/csv; charset=utf-8', rows, this.deps.log);
  }

  @Get('receipts/:id')
  receipt(@Param('ws') ws: string, @Param('id') id: string): Promise<Receipt> {
    return findReceipt(this.deps, ws, id);
  }

  @Get('receipts/:id/arguments')
  async arguments(@Param('ws') ws: string, @Param('id') id: string): Promise<object> {
    const { workspace, partition } = await this.deps.admin.workspace(ws);
    const { id: receiptId } = await this.receipt(ws, id);
    const stored = await this.deps.client.ask<object>(partition, {
      v: 1,
      kind: 'arguments',
      workspace,
      receiptId,
    });
    if (!stored) throw new Refusal('not_found', 'The arguments of this call have been erased.');
    return stored;
  }

  @Post('receipts/:id/resolve')
  @HttpCode(200)
  async resolve(
    @Param('ws') ws: string,
    @Param('id') id: string,
    @Req() request: FastifyRequest,
    @By() by: string,
  ): Promise<Receipt> {
    const decision = bodyOf(ResolveBody, request);
    const { workspace, partition } = await this.deps.admin.workspace(ws);
    const { id: receiptId } = await this.receipt(ws, id);
    const query = { v: 1, kind: 'resolve', workspace, receiptId, by, ...decision } as const;
    const resolved = await this.deps.client.ask<Resolved>(partition, query);
    if (resolved && 'receipt' in resolved) return resolved.receipt;
    throw new Refusal('conflict', resolved?.refusal ?? 'This call has no receipt.');
  }

  @Post('receipts/:id/erase')
  @HttpCode(204)
  async erase(
    @Param('ws') ws: string,
    @Param('id') id: string,
    @Req() request: FastifyRequest,
    @By() by: string,
  ): Promise<void> {
    const { reason } = bodyOf(EraseBody, request);
    const { workspace, partition } = await this.deps.admin.workspace(ws);
    const { id: receiptId } = await this.receipt(ws, id);
    await this.deps.client.ask(partition, {
      v: 1,
      kind: 'erase',
      workspace,
      receiptId,
      by,
      reason,
    });
  }
}

export async function findReceipt({ admin, tables }: ControlDeps, ws: string, id: string): Promise<Receipt> {
  const { workspace } = await admin.workspace(ws);
  const receipt = isId('rcpt', id) ? await tables.ledger.receipt(workspace, id) : undefined;
  if (!receipt) throw new Refusal('not_found', 'There is no receipt with that id.');
  return receipt;
}
