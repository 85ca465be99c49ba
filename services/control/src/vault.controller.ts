import { Controller, Delete, Get, HttpCode, Inject, Param, Post, Req } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import type { FastifyRequest } from 'fastify';
import { type Admin, keepGrant, type Logins, rewrap, type VaultDeps } from '#libs/admin';
import { Authorization, type GrantMessage, GrantOwner } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import { OnStream, type StreamContext, StreamController } from '#libs/streams';
import { By } from './gate.js';
import { bodyOf, checked } from './input.js';

export interface VaultRouteDeps {
  admin: Admin;
  logins: Logins;
  vault: VaultDeps;
}

const LOGIN = 'connections/:connection/login';

@Controller('admin/v1/workspaces/:ws')
export class VaultController {
  constructor(@Inject(DEPS) private readonly deps: VaultRouteDeps) {}

  @Post('vault/rewrap')
  @HttpCode(200)
  async rewrap(@Param('ws') ws: string, @By() by: string): Promise<object> {
    return rewrap(this.deps.vault, await this.deps.admin.workspace(ws), by);
  }

  @Get('logins')
  async logins(@Param('ws') ws: string): Promise<object> {
    return { logins: await this.deps.logins.list(ws) };
  }

  @Get(LOGIN)
  terms(@Param('ws') ws: string, @Req() request: FastifyRequest): Promise<object> {
    return this.deps.logins.terms(ws, ownerIn(request));
  }

  @Post(LOGIN)
  logIn(@Param('ws') ws: string, @Req() request: FastifyRequest, @By() by: string): Promise<object> {
    return this.deps.logins.logIn(ws, ownerIn(request), bodyOf(Authorization.strict(), request), by);
  }

  @Delete(LOGIN)
  @HttpCode(204)
  logOut(@Param('ws') ws: string, @Req() request: FastifyRequest, @By() by: string): Promise<void> {
    return this.deps.logins.logOut(ws, ownerIn(request), by);
  }
}

function ownerIn({ params, query }: FastifyRequest): GrantOwner {
  return checked(GrantOwner, { ...(query as object), ...(params as object) });
}

@StreamController()
export class GrantsController {
  constructor(@Inject(DEPS) private readonly deps: VaultRouteDeps) {}

  @OnStream('grants')
  keep(@Payload() { workspace, owner }: GrantMessage, @Ctx() { partition }: StreamContext): Promise<void> {
    return keepGrant(this.deps.vault, { workspace, partition }, owner);
  }
}
