import { Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { VaultMessage, VaultReply } from '#libs/contracts';
import { answerVaultMessage, type VaultDeps } from '#libs/credentials';
import { DEPS } from '#libs/runtime';
import { type StreamContext, StreamController } from '#libs/streams';

@StreamController()
export class VaultController {
  constructor(@Inject(DEPS) private readonly deps: VaultDeps) {}

  @MessagePattern<string>('vault')
  answer(@Payload() message: VaultMessage, @Ctx() { partition }: StreamContext): Promise<VaultReply> {
    return answerVaultMessage(this.deps, message, partition);
  }
}
