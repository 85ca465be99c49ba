import { Inject } from '@nestjs/common';
import { Payload } from '@nestjs/microservices';
import type { Batcher } from '#libs/async';
import type { UsageMessage } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import { OnStream, StreamController } from '#libs/streams';
import { spanning, storeSpan, type Tracer } from '#libs/tracing';

@StreamController()
export class UsageController {
  constructor(@Inject(DEPS) private readonly deps: { batcher: Batcher<UsageMessage>; tracer?: Tracer }) {}

  @OnStream('usage')
  store(@Payload() message: UsageMessage): Promise<void> {
    const { batcher, tracer } = this.deps;
    const storing = batcher.add(message);
    if (tracer)
      for (const event of message.events) void spanning(tracer.start(storeSpan('usage', event)), storing);
    return storing;
  }
}
