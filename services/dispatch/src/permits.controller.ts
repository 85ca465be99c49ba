import { Inject } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import type { PermitMessage } from '#libs/contracts';
import { dispatchPermit, type ExecutionDeps } from '#libs/execution';
import { DEPS } from '#libs/runtime';
import { OnStream, type StreamContext, StreamController } from '#libs/streams';

@StreamController()
export class PermitsController {
  constructor(@Inject(DEPS) private readonly deps: ExecutionDeps) {}

  @OnStream('permits')
  dispatch(@Payload() permit: PermitMessage, @Ctx() context: StreamContext): Promise<void> {
    return dispatchPermit(this.deps, permit, context);
  }
}
