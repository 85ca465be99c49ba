import { Controller, Delete, Get, HttpCode, Inject, Param, Query } from '@nestjs/common';
import { z } from 'zod';
import { type DeadLetterDetail, type Logger, Refusal } from '#libs/contracts';
import { type DoctorDeps, examine } from '#libs/doctor';
import { DEPS } from '#libs/runtime';
import { DeadLetters } from '#libs/streams';
import { checked, Count } from './input.js';

export const DeadLettersQuery = z.strictObject({
  limit: Count.pipe(z.number().min(1).max(1000)).default(50),
});
const NO_LETTER = 'There is no dead letter with that id.';

export type InstallationRouteDeps = DoctorDeps & { log: Logger };

/** The installation as a whole. These lie outside any workspace, so they take only the admin token. */
@Controller('admin/v1')
export class InstallationController {
  private readonly letters: DeadLetters;

  constructor(@Inject(DEPS) private readonly deps: InstallationRouteDeps) {
    this.letters = new DeadLetters(deps.link, deps.partitions);
  }

  @Get('doctor')
  async doctor(): Promise<object> {
    return { checks: await examine(this.deps) };
  }

  @Get('dead-letters')
  list(@Query() query: unknown): Promise<object> {
    return this.letters.list(checked(DeadLettersQuery, query).limit);
  }

  @Get('dead-letters/:id')
  async show(@Param('id') id: string): Promise<DeadLetterDetail> {
    const letter = await this.letters.find(id);
    if (!letter) throw new Refusal('not_found', NO_LETTER);
    return letter;
  }

  @Delete('dead-letters/:id')
  @HttpCode(204)
  async drop(@Param('id') id: string): Promise<void> {
    if (!(await this.letters.drop(id))) throw new Refusal('not_found', NO_LETTER);
    this.deps.log.info({ id }, 'a dead letter was dropped');
  }
}
