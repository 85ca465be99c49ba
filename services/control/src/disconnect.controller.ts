import { Controller, HttpCode, Inject, Param, Post } from '@nestjs/common';
import { disconnect, reconnect } from '#libs/admin';
import type { Disconnected } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import { By } from './gate.js';
import type { VaultRouteDeps } from './vault.controller.js';

@Controller('admin/v1/workspaces/:ws/connections/:connection')
export class DisconnectController {
  constructor(@Inject(DEPS) private readonly deps: VaultRouteDeps) {}

  @Post('disconnect')
  @HttpCode(200)
  async disconnect(
    @Param('ws') ws: string,
    @Param('connection') connection: string,
    @By() by: string,
  ): Promise<Disconnected> {
    return disconnect(this.deps.vault, await this.deps.admin.workspace(ws), connection, by);
  }

  @Post('reconnect')
  @HttpCode(200)
  async reconnect(
    @Param('ws') ws: string,
    @Param('connection') connection: string,
    @By() by: string,
  ): Promise<object> {
    return {
      connection,
      changed: await reconnect(this.deps.vault, await this.deps.admin.workspace(ws), connection, by),
    };
  }
}
