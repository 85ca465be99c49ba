import { Controller, Get, Inject, Param, Post, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { type IssuedKey, KeyOrder, type KeyRecord } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import type { ControlDeps } from './gate.js';
import { bodyOf } from './input.js';

@Controller('internal/v1')
export class InternalController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps) {}

  @Get('keys/:hash')
  async key(@Param('hash') hash: string): Promise<{ key: KeyRecord | null }> {
    return { key: (await this.deps.admin.keyByHash(hash)) ?? null };
  }

  @Post('keys')
  issueKey(@Req() request: FastifyRequest): Promise<IssuedKey> {
    return this.deps.admin.createKeyByLogin(bodyOf(KeyOrder, request));
  }
}
