import { Controller, HttpCode, Inject, Post, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Connection } from '#libs/contracts';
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
    const { key } = visitOf(request);
    const isDisconnected = (connection: Connection): Promise<boolean> =>
      this.deps.ringOf(key.partition).isDisconnected(key.workspace, connection);
    return route({ ...(await currentAgent(this.deps, key)), isDisconnected }, asked);
  }
}
