import { Controller, Get, Inject, Param, Post, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { type IssuedKey, KeyOrder, type KeyRecord } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import type { CaseRouteDeps } from './cases.controller.js';
import { bodyOf } from './input.js';

@Controller('internal/v1')
export class InternalController {
  constructor(@Inject(DEPS) private readonly deps: CaseRouteDeps) {}

  @Get('keys/:hash')
  async key(@Param('hash') hash: string): Promise<{ key: KeyRecord | null }> {
    const { admin, casework } = this.deps;
    return { key: (await admin.keyByHash(hash)) ?? (await casework.mirror.tokenByHash(hash)) ?? null };
  }

  @Post('keys')
  issueKey(@Req() request: FastifyRequest): Promise<IssuedKey> {
    return this.deps.admin.createKeyByLogin(bodyOf(KeyOrder, request));
  }
}
