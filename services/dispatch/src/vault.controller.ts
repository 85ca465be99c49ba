import { Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { VaultMessage, VaultReply } from '#libs/contracts';
import { answerVaultMessage, type VaultDeps } from '#libs/credentials';
import { deleteBrokerAccount, type ExecutionDeps } from '#libs/execution';
import { DEPS } from '#libs/runtime';
import { type StreamContext, StreamController } from '#libs/streams';

@StreamController()
export class VaultController {
  constructor(@Inject(DEPS) private readonly deps: VaultDeps & ExecutionDeps) {}

  @MessagePattern<string>('vault')
  async answer(@Payload() message: VaultMessage, @Ctx() context: StreamContext): Promise<VaultReply> {
    if (message.kind === 'delete_account')
      return { step: await deleteBrokerAccount(this.deps, message, context) };
    return answerVaultMessage(this.deps, message, context.partition);
  }
}
