import { Controller, Get, HttpCode, Inject, Param, Post, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Introspector } from '#libs/admin';
import { Name } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import { checked } from './input.js';

export interface IntrospectionRouteDeps {
  introspector: Introspector;
}

export const Terms = z.strictObject({
  agent: Name.optional(),
  url: z.string().optional(),
  timeoutMs: z.coerce.number().int().min(1).max(120_000).optional(),
});

@Controller('admin/v1/workspaces/:ws')
export class IntrospectionController {
  constructor(@Inject(DEPS) private readonly deps: IntrospectionRouteDeps) {}

  @Post('connections/:connection/introspect')
  @HttpCode(200)
  list(
    @Param('ws') ws: string,
    @Param('connection') name: string,
    @Req() { query }: FastifyRequest,
  ): Promise<object> {
    return this.deps.introspector.list(ws, name, checked(Terms, { ...(query as object) }));
  }

  @Get('drift')
  async drifts(@Param('ws') ws: string): Promise<object> {
    return { connections: await this.deps.introspector.drifts(ws) };
  }

  @Get('drift/:connection')
  drift(@Param('ws') ws: string, @Param('connection') name: string): Promise<object> {
    return this.deps.introspector.drift(ws, name);
  }

  @Post('drift/:connection')
  @HttpCode(200)
  check(@Param('ws') ws: string, @Param('connection') name: string): Promise<object> {
    return this.deps.introspector.drift(ws, name, { checkNow: true });
  }
}
