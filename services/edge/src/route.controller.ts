import { Controller, HttpCode, Inject, Post, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { route, routeRequestOf, type Routing } from '#libs/discover';
import { currentAgent } from '#libs/intake';
import { bodyTextOf, DEPS } from '#libs/runtime';
import { type EdgeDeps, visitOf } from './gate.js';

@Controller('v1')
export class RouteController {
  constructor(@Inject(DEPS) private readonly deps: EdgeDeps) {}

  @Post('route')
  @HttpCode(200)
  async pick(@Req() request: FastifyRequest): Promise<Routing> {
    const asked = routeRequestOf(bodyTextOf(request));
    return route(await currentAgent(this.deps, visitOf(request).key), asked);
  }
}
