import { Inject } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import type { InboundMessage, InboundReply } from '#libs/contracts';
import { receiveSlackCallback, receiveWebhook, type SlackCallbackDeps } from '#libs/execution';
import { DEPS } from '#libs/runtime';
import { StreamController } from '#libs/streams';

@StreamController()
export class InboundController {
  constructor(@Inject(DEPS) private readonly deps: SlackCallbackDeps) {}

  @MessagePattern('inbound')
  receive(@Payload() message: InboundMessage): Promise<InboundReply> {
    return message.kind === 'slack_callback'
      ? receiveSlackCallback(this.deps, message)
      : receiveWebhook(this.deps, message);
  }
}
