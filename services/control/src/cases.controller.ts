import { Controller, Get, Header, HttpCode, Inject, Param, Post, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { CaseDesk, type Casework, serveCase } from '#libs/casework';
import { type CaseAnswer, CaseRequest } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import { bodyTextOf, DEPS } from '#libs/runtime';
import { By, type ControlDeps, WORKSPACE_ROUTE } from './gate.js';
import { bodyOf } from './input.js';

export interface CaseRouteDeps extends Pick<ControlDeps, 'admin'> {
  casework: Casework;
}

/** These answers are written as text, so that numbers keep their digits. */
const AsJson = (): MethodDecorator => Header('content-type', 'application/json');

@Controller(`${WORKSPACE_ROUTE}/cases`)
export class CasesController {
  private readonly desk: CaseDesk;

  constructor(@Inject(DEPS) private readonly deps: CaseRouteDeps) {
    this.desk = new CaseDesk(deps.casework);
  }

  @Get()
  @AsJson()
  async list(@Param('ws') ws: string, @Query() query: unknown): Promise<string> {
    return stringifyJson(await this.desk.list(await this.deps.admin.workspace(ws), query));
  }

  @Get(':id')
  @AsJson()
  async show(@Param('ws') ws: string, @Param('id') id: string): Promise<string> {
    return stringifyJson(await this.desk.show(await this.deps.admin.workspace(ws), id));
  }

  @Get(':id/events')
  @AsJson()
  async events(@Param('ws') ws: string, @Param('id') id: string, @Query() query: unknown): Promise<string> {
    return stringifyJson(await this.desk.events(await this.deps.admin.workspace(ws), id, query));
  }

  @Post(':id/cancel')
  @HttpCode(200)
  @AsJson()
  async cancel(
    @Param('ws') ws: string,
    @Param('id') id: string,
    @By() by: string,
    @Req() request: FastifyRequest,
  ): Promise<string> {
    const home = await this.deps.admin.workspace(ws);
    return stringifyJson(await this.desk.cancel(home, id, by, bodyTextOf(request)));
  }
}

/** Edge's case routes end here. */
@Controller('internal/v1/cases')
export class CaseRequestsController {
  constructor(@Inject(DEPS) private readonly deps: CaseRouteDeps) {}

  @Post()
  @HttpCode(200)
  serve(@Req() request: FastifyRequest): Promise<CaseAnswer> {
    return serveCase(this.deps.casework, bodyOf(CaseRequest, request));
  }
}
