import { Controller, Get, HttpCode, Inject, Param, Post, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { bundleLedger, exportLedger } from '#libs/admin';
import { Refusal, type RotationEntry } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import type { KeyRotation, LedgerHead } from '#libs/sql';
import { download } from './download.js';
import { By, type ControlDeps } from './gate.js';
import { bodyOf, checked, Count, From, To } from './input.js';
import { findReceipt } from './receipts.controller.js';

const JSON_LINES = 'application/jsonl';

export const InclusionQuery = z.strictObject({ position: Count, size: Count.optional() });
export const ConsistencyQuery = z.strictObject({ from: Count, to: Count.optional() });
export const RotateBody = z.strictObject({ lost: z.boolean().default(false) });
export const BundleQuery = z
  .strictObject({
    from: From.optional(),
    to: To.optional(),
    receiptId: z.string().optional(),
    since: z
      .string()
      .transform((sizes) => sizes.split(','))
      .pipe(z.array(Count).max(1000))
      .default([]),
  })
  .refine(({ from, to }) => !from || !to || from < to, '"from" must be before "to"')
  .refine(
    ({ from, to, receiptId }) => receiptId === undefined || !(from ?? to),
    'give a period or a receipt, not both',
  );

const NOT_ROTATED = {
  no_new_key:
    'receipts holds no key that this ledger has not used. Add one to COUNTERFOIL_SIGNING_KEY, after a comma.',
  old_key_missing:
    'receipts does not hold the key that signs this ledger. Put it back in COUNTERFOIL_SIGNING_KEY, or declare it lost.',
};

@Controller('admin/v1/workspaces/:ws/ledger')
export class LedgerController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps) {}

  @Get('key')
  async key(@Param('ws') ws: string): Promise<object> {
    const { vkey, size } = await this.head(ws);
    const rotations = await this.deps.tables.ledger.entriesOn<RotationEntry>(ws, 'rotation', { below: size });
    return { vkey, retired: rotations.length > 0 ? rotations.map(({ entry }) => entry.from) : undefined };
  }

  @Post('key/rotate')
  @HttpCode(200)
  async rotate(@Param('ws') ws: string, @Req() request: FastifyRequest, @By() by: string): Promise<object> {
    const { lost } = bodyOf(RotateBody, request);
    const { workspace, partition } = await this.deps.admin.workspace(ws);
    const query = { v: 1, kind: 'rotate_key', workspace, by, lost } as const;
    const rotation = (await this.deps.client.ask<KeyRotation>(partition, query)) as KeyRotation;
    if (rotation.kind !== 'rotated') throw new Refusal('conflict', NOT_ROTATED[rotation.kind]);
    return { vkey: rotation.to, retired: rotation.from, handedOver: rotation.handedOver };
  }

  @Get('checkpoint')
  async checkpoint(@Param('ws') ws: string): Promise<object> {
    const { size, checkpoint } = await this.head(ws);
    return { size, checkpoint };
  }

  @Get('inclusion')
  async inclusion(@Param('ws') ws: string, @Query() query: unknown): Promise<object> {
    const asked = checked(InclusionQuery, query);
    const tree = treeOf(await this.head(ws), asked.size);
    if (asked.position >= tree.size)
      throw new Refusal('not_found', `The first ${tree.size} entries have no position ${asked.position}.`);
    const [proven] = await this.deps.tables.proofs.inclusion(ws, [asked.position], tree.size);
    return { ...proven, ...tree };
  }

  @Get('consistency')
  async consistency(@Param('ws') ws: string, @Query() query: unknown): Promise<object> {
    const { from, to } = checked(ConsistencyQuery, query);
    const head = await this.head(ws);
    const { size, checkpoint } = treeOf(head, to);
    if (treeOf(head, from).size > size) throw new Refusal('invalid_request', '"from" must not be over "to".');
    return { from, to: size, proof: await this.deps.tables.proofs.consistency(ws, from, size), checkpoint };
  }

  @Get('export')
  async export(@Param('ws') ws: string, @Res() reply: FastifyReply): Promise<void> {
    const { tables, log } = this.deps;
    await download(reply, JSON_LINES, exportLedger(tables.ledger, ws, await this.head(ws)), log);
  }

  @Get('bundle')
  async bundle(@Param('ws') ws: string, @Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    const { admin, tables, client, log } = this.deps;
    const { since, ...scope } = checked(BundleQuery, query);
    const { workspace, partition } = await admin.workspace(ws);
    if (scope.receiptId !== undefined)
      scope.receiptId = (await findReceipt(this.deps, ws, scope.receiptId)).id;
    const head = await this.head(ws);
    const lines = bundleLedger(tables, {
      workspace,
      head,
      scope,
      since: since.map((size) => treeOf(head, size).size),
      argumentsOf: (receiptId) => client.ask(partition, { v: 1, kind: 'arguments', workspace, receiptId }),
    });
    await download(reply, JSON_LINES, lines, log);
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

/** Only the latest checkpoint is kept. Whoever asks about an earlier size holds that size's own. */
function treeOf(head: LedgerHead, size = head.size): { size: number; checkpoint?: string } {
  if (size > head.size) throw new Refusal('not_found', `The ledger has ${head.size} entries, not ${size}.`);
  return { size, checkpoint: size === head.size ? head.checkpoint : undefined };
}
