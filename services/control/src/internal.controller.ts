import { Controller, Get, Inject, Param } from '@nestjs/common';
import type { KeyRecord } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import type { ControlDeps } from './gate.js';

@Controller('internal/v1')
export class InternalController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps) {}

  @Get('keys/:hash')
  async key(@Param('hash') hash: string): Promise<{ key: KeyRecord | null }> {
    return { key: (await this.deps.admin.keyByHash(hash)) ?? null };
  }
}
