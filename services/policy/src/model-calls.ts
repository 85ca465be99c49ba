import { Inject } from '@nestjs/common';
import { Ctx, Payload } from '@nestjs/microservices';
import type { Counter } from 'prom-client';
import { repeat } from '#libs/async';
import { type ModelCallMessage, NotReady } from '#libs/contracts';
import { admitModelCall, type ModelAdmissionDeps } from '#libs/model-admission';
import { DEPS, type ServiceContext } from '#libs/runtime';
import { reservationsOf } from '#libs/store';
import { OnStream, type StreamContext, StreamController } from '#libs/streams';

@StreamController()
export class ModelCallsController {
  constructor(@Inject(DEPS) private readonly deps: ModelAdmissionDeps & { decisions: Counter<'result'> }) {}

  @OnStream('model-calls')
  async admit(@Payload() call: ModelCallMessage, @Ctx() { partition }: StreamContext): Promise<void> {
    this.deps.decisions.inc({ result: await admitModelCall(this.deps, partition, call) });
  }
}

/** Closes lapsed reservations until the service stops. It needs nothing but Redis. */
export function keepExpiring({ link, partitions, settings, log, onStop }: ServiceContext): void {
  const leaseMs = settings.COUNTERFOIL_LEASE_MS;
  let resumeAt = 0;
  const expiring = repeat(
    Math.min(leaseMs / 4, 1000),
    async () => {
      // Nobody could renew while Redis was away, so the living get time to do it first.
      if (!link.connected) resumeAt = performance.now() + leaseMs / 2;
      if (performance.now() < resumeAt) return;
      for (const partition of partitions) await reservationsOf(link)(partition).expire();
    },
    (err) => {
      resumeAt = performance.now() + leaseMs / 2;
      if (!(err instanceof NotReady)) log.error({ err }, 'expiring reservations failed');
    },
  );
  onStop(() => expiring.stop());
}
