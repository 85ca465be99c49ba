import { Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { OutcomeMessage, QueryMessage } from '#libs/contracts';
import { announceApproval, type NewsDeps } from '#libs/notices';
import { answerQuery, type RecordingDeps, recordOutcome } from '#libs/recording';
import { DEPS } from '#libs/runtime';
import { OnStream, type StreamContext, StreamController } from '#libs/streams';

@StreamController()
export class LedgerController {
  constructor(@Inject(DEPS) private readonly deps: RecordingDeps & NewsDeps) {}

  @OnStream('outcomes')
  async record(@Payload() message: OutcomeMessage, @Ctx() { partition }: StreamContext): Promise<void> {
    await recordOutcome(this.deps, partition, message);
    await announceApproval(this.deps, partition, message);
  }

  @MessagePattern('queries')
  answer(@Payload() query: QueryMessage): Promise<unknown> {
    return answerQuery(this.deps, query);
  }
}
