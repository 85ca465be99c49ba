import { Controller, Delete, Get, HttpCode, Inject, Param, Post, Put, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { originOfVersion, planApply, prune } from '#libs/admin';
import { type CompiledWorkspace, duration, msOf, Refusal, Revision, SecretName } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import { SECRET_LENGTH_MAX } from '#libs/vault';
import { By, type ControlDeps, visitorOf } from './gate.js';
import { bodyOf, checked, Count } from './input.js';

const Files = z.record(z.string(), z.string());
export const ApplyBody = z.strictObject({ files: Files, revision: Revision.optional() });
export const PlanBody = z.strictObject({ files: Files });
export const KeyBody = z.strictObject({
  agent: z.string(),
  expiresAfter: duration('1s', '3650d').optional(),
});
export const SecretBody = z.strictObject({ value: z.string().min(1).max(SECRET_LENGTH_MAX) });

@Controller('admin/v1/workspaces')
export class WorkspacesController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps) {}

  @Get()
  async workspaces(): Promise<object> {
    return { workspaces: await this.deps.tables.workspaces.all() };
  }

  @Put(':ws')
  apply(@Param('ws') ws: string, @Req() request: FastifyRequest, @By() by: string): Promise<object> {
    const { files, revision } = bodyOf(ApplyBody, request);
    return this.deps.admin.apply(ws, files, by, { isOperator: !visitorOf(request), revision });
  }

  @Post(':ws/plan')
  @HttpCode(200)
  plan(@Param('ws') ws: string, @Req() request: FastifyRequest): Promise<object> {
    return planApply(this.deps, ws, bodyOf(PlanBody, request).files, !visitorOf(request));
  }

  @Post(':ws/prune')
  @HttpCode(200)
  prune(@Param('ws') ws: string, @By() by: string): Promise<object> {
    return prune(this.deps, ws, by);
  }

  @Get(':ws/versions/:version')
  async version(@Param('ws') ws: string, @Param('version') written: string): Promise<object> {
    const { workspace } = await this.deps.admin.workspace(ws);
    const origin = await originOfVersion(this.deps.tables, workspace, checked(Count, written));
    if (!origin) throw new Refusal('not_found', 'The ledger has no such version.');
    return origin;
  }

  @Get(':ws/versions/:version/policies')
  async policies(@Param('ws') ws: string, @Param('version') written: string): Promise<object> {
    const version = checked(Count, written);
    const { workspace, snapshotVersion } = await this.deps.admin.workspace(ws);
    if (version < 1 || version > snapshotVersion) throw new Refusal('not_found', 'There is no such version.');
    const body = await this.deps.tables.workspaces.snapshotBody(workspace, version);
    return { policies: (JSON.parse(body) as CompiledWorkspace).policies };
  }

  @Post(':ws/keys')
  createKey(@Param('ws') ws: string, @Req() request: FastifyRequest, @By() by: string): Promise<object> {
    const { agent, expiresAfter } = bodyOf(KeyBody, request);
    return this.deps.admin.createKey(ws, agent, by, {
      lifetimeMs: expiresAfter ? msOf(expiresAfter) : undefined,
    });
  }

  @Delete(':ws/keys/:id')
  @HttpCode(204)
  revokeKey(@Param('ws') ws: string, @Param('id') id: string, @By() by: string): Promise<void> {
    return this.deps.admin.revokeKey(ws, id, by);
  }

  @Get(':ws/secrets')
  async secrets(@Param('ws') ws: string): Promise<object> {
    return { secrets: await this.deps.admin.secrets(ws) };
  }

  @Put(':ws/secrets/:name')
  @HttpCode(204)
  setSecret(
    @Param('ws') ws: string,
    @Param('name') name: string,
    @Req() request: FastifyRequest,
    @By() by: string,
  ): Promise<void> {
    return this.deps.admin.setSecret(ws, checked(SecretName, name), bodyOf(SecretBody, request).value, by);
  }

  @Delete(':ws/secrets/:name')
  @HttpCode(204)
  deleteSecret(@Param('ws') ws: string, @Param('name') name: string, @By() by: string): Promise<void> {
    return this.deps.admin.deleteSecret(ws, checked(SecretName, name), by);
  }
}
