import { Controller, Get, Inject, Param, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { metadataOf, originAskedFor } from '#libs/auth';
import { Refusal } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import { type ControlDeps, METADATA_ROUTE, visitorOf, WORKSPACE_ROUTE } from './gate.js';

@Controller()
export class SignInController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps) {}

  @Get(METADATA_ROUTE)
  async metadata(@Param('ws') ws: string, @Req() request: FastifyRequest): Promise<object> {
    const signIn = (await this.deps.people.rosterNamed(ws))?.signIn;
    if (!signIn?.admin) throw new Refusal('not_found', 'No workspace of that name has "sign_in.admin".');
    const resource = originAskedFor(request.headers) + WORKSPACE_ROUTE.replace(':ws', ws);
    return metadataOf(resource, signIn, signIn.admin.audience);
  }

  @Get(`${WORKSPACE_ROUTE}/me`)
  me(@Req() request: FastifyRequest): object {
    const visitor = visitorOf(request);
    if (!visitor) return { roles: ['admin'], groups: [] };
    const { person, roles, signedIn } = visitor;
    return { name: person.name, roles, groups: person.groups, signedIn };
  }
}
