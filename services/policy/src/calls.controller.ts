import { Inject } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import type { Counter } from 'prom-client';
import { type AdmissionDeps, admitCall } from '#libs/admission';
import type { CallMessage } from '#libs/contracts';
import { DEPS } from '#libs/runtime';
import { OnStream, type StreamContext, StreamController } from '#libs/streams';

export interface PolicyDeps extends AdmissionDeps {
  decisions: Counter<'result'>;
}

@StreamController()
export class CallsController {
  constructor(@Inject(DEPS) private readonly deps: PolicyDeps) {}

  @OnStream('calls')
  async admit(@Payload() call: CallMessage, @Ctx() { partition }: StreamContext): Promise<void> {
    this.deps.decisions.inc({ result: await admitCall(this.deps, partition, call) });
  }
}
