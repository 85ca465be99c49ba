import { Readable } from 'node:stream';
import { Controller, Get, Inject, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { exportLedger } from '#libs/admin';
import { isId, Name, Outcome, type Receipt, Refusal } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import type { LedgerHead } from '#libs/sql';
import type { ControlDeps } from './gate.js';
import { checked } from './input.js';

const ReceiptsQuery = z.strictObject({
  agent: Name.optional(),
  tool: z
    .string()
    .regex(/^\P{Cc}+$/u)
    .optional(),
  outcome: Outcome.optional(),
  before: z.coerce.number().int().nonnegative().optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(50),
});

@Controller('admin/v1/workspaces/:ws')
export class LedgerController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps) {}

  @Get('receipts')
  async receipts(@Param('ws') ws: string, @Query() query: unknown): Promise<object> {
    const filter = checked(ReceiptsQuery, query);
    const receipts = await this.deps.tables.ledger.receipts(
      (await this.deps.admin.workspace(ws)).workspace,
      filter,
    );
    return {
      receipts,
      nextBefore: receipts.length === filter.limit ? receipts.at(-1)?.positions[0] : undefined,
    };
  }

  @Get('receipts/:id')
  async receipt(@Param('ws') ws: string, @Param('id') id: string): Promise<Receipt> {
    const { workspace } = await this.deps.admin.workspace(ws);
    const receipt = isId('rcpt', id) ? await this.deps.tables.ledger.receipt(workspace, id) : undefined;
    if (!receipt) throw new Refusal('not_found', 'There is no receipt with that id.');
    return receipt;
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
    if (!stored) throw new Refusal('not_found', 'The arguments of this call are not kept.');
    return stored;
  }

  @Get('ledger/key')
  async key(@Param('ws') ws: string): Promise<object> {
    return { vkey: (await this.head(ws)).vkey };
  }

  @Get('ledger/export')
  async export(@Param('ws') ws: string, @Res() reply: FastifyReply): Promise<void> {
    const lines = exportLedger(this.deps.tables.ledger, ws, await this.head(ws));
    await reply.type('application/jsonl').send(Readable.from(lines, { objectMode: false }));
  }

  // Only receipts can sign, so it is asked to begin a ledger that has no entry yet.
  private async head(ws: string): Promise<LedgerHead> {
    const { workspace, partition } = await this.deps.admin.workspace(ws);
    const head =
      (await this.deps.tables.ledger.head(workspace)) ??
      (await this.deps.client.ask<LedgerHead>(partition, { v: 1, kind: 'ledger_head', workspace }));
    return head as LedgerHead;
  }
}
