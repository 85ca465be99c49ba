import { Inject } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import type { InboundMessage, InboundReply } from '#libs/contracts';
import { type InboundDeps, receiveWebhook } from '#libs/execution';
import { DEPS } from '#libs/runtime';
import { StreamController } from '#libs/streams';

@StreamController()
export class InboundController {
  constructor(@Inject(DEPS) private readonly deps: InboundDeps) {}

  @MessagePattern('inbound')
  receive(@Payload() message: InboundMessage): Promise<InboundReply> {
    return receiveWebhook(this.deps, message);
  }
}
