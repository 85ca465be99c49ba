import { Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { Counter } from 'prom-client';
import type { OutcomeMessage, QueryMessage } from '#libs/contracts';
import { announceApproval, type NewsDeps } from '#libs/notices';
import { answerQuery, type RecordingDeps, recordOutcome } from '#libs/recording';
import { DEPS } from '#libs/runtime';
import { OnStream, type StreamContext, StreamController } from '#libs/streams';

export interface ReceiptsDeps extends RecordingDeps {
  receipts: Counter<'outcome'>;
}

@StreamController()
export class LedgerController {
  constructor(@Inject(DEPS) private readonly deps: ReceiptsDeps & NewsDeps) {}

  @OnStream('outcomes')
  async record(@Payload() message: OutcomeMessage, @Ctx() { partition }: StreamContext): Promise<void> {
    await recordOutcome(this.deps, partition, message);
    await announceApproval(this.deps, partition, message);
    if (message.kind === 'outcome') this.deps.receipts.inc({ outcome: message.ending.outcome });
  }

  @MessagePattern('queries')
  answer(@Payload() query: QueryMessage): Promise<unknown> {
    return answerQuery(this.deps, query);
  }
}
