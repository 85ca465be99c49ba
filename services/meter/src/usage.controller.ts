import { Inject } from '@nestjs/common';
import { Payload } from '@nestjs/microservices';
import type { Batcher } from '#libs/async';
import type { UsageMessage } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import { OnStream, StreamController } from '#libs/streams';

@StreamController()
export class UsageController {
  constructor(@Inject(DEPS) private readonly deps: { batcher: Batcher<UsageMessage> }) {}

  @OnStream('usage')
  store(@Payload() message: UsageMessage): Promise<void> {
    return this.deps.batcher.add(message);
  }
}
