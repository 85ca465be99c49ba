import { Controller, Get, Inject, Param, Query } from '@nestjs/common';
import { z } from 'zod';
import { accountOf, CaseId, isId, Refusal, type Standing } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import type { ControlDeps } from './gate.js';
import { checked } from './input.js';

export const UsageQuery = z.strictObject({
  since: z.iso.date().default('1970-01-01'),
  case: CaseId.optional(),
});

@Controller('admin/v1/workspaces/:ws')
export class SpendController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps) {}

  @Get('budget')
  async ofWorkspace(@Param('ws') ws: string): Promise<Standing> {
    return this.deps.budgets.standingOf(await this.deps.admin.workspace(ws), accountOf('workspace', ws));
  }

  @Get('agents/:agent/budget')
  async ofAgent(@Param('ws') ws: string, @Param('agent') agent: string): Promise<Standing> {
    return this.deps.budgets.standingOf(
      await this.deps.admin.workspaceWith(ws, agent),
      accountOf('agent', agent),
    );
  }

  @Get('keys/:id/budget')
  async ofKey(@Param('ws') ws: string, @Param('id') id: string): Promise<Standing> {
    const home = await this.deps.admin.workspace(ws);
    if (!isId('key', id) || !(await this.deps.tables.keys.find(home.workspace, id)))
      throw new Refusal('not_found', 'There is no key with that id.');
    return this.deps.budgets.standingOf(home, accountOf('key', id));
  }

  @Get('usage')
  async usage(@Param('ws') ws: string, @Query() query: unknown): Promise<object> {
    const { since, case: caseId } = checked(UsageQuery, query);
    const { workspace } = await this.deps.admin.workspace(ws);
    const { usage } = this.deps.tables;
    return {
      usage: await (caseId ? usage.ofCase(workspace, caseId, since) : usage.since(workspace, since)),
      dropped: await usage.droppedSince(workspace, since),
    };
  }
}
