import { Controller, Delete, Get, HttpCode, Inject, Param, Post } from '@nestjs/common';
import { DEPS } from '#libs/runtime';
import { By, type ControlDeps } from './gate.js';

@Controller('admin/v1/workspaces/:ws/people')
export class PeopleController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps) {}

  @Get()
  async people(@Param('ws') ws: string): Promise<object> {
    return { people: await this.deps.people.all(await this.deps.admin.workspace(ws)) };
  }

  @Post(':name/tokens')
  async createToken(@Param('ws') ws: string, @Param('name') name: string, @By() by: string): Promise<object> {
    return this.deps.people.createToken(await this.deps.admin.workspace(ws), name, by);
  }

  @Get(':name/tokens')
  async tokens(@Param('ws') ws: string, @Param('name') name: string): Promise<object> {
    return { tokens: await this.deps.people.tokens(await this.deps.admin.workspace(ws), name) };
  }

  @Delete(':name/tokens/:id')
  @HttpCode(204)
  async revokeToken(
    @Param('ws') ws: string,
    @Param('name') name: string,
    @Param('id') id: string,
    @By() by: string,
  ): Promise<void> {
    await this.deps.people.revokeToken(await this.deps.admin.workspace(ws), name, id, by);
  }
}
