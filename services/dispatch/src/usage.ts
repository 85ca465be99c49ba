import { Counter, Histogram } from 'prom-client';
import { lastValueFrom } from 'rxjs';
import type { UsageEvent, UsageMessage } from '#libs/contracts';
import { Meter } from '#libs/metering';
import type { ServiceContext } from '#libs/runtime';
import { type Address, StreamsClient } from '#libs/streams';

/** Counts each call that was sent, in metrics and on its partition's usage stream. */
export function usageRecorder({
  link,
  partitions,
  metrics,
  onStop,
}: ServiceContext): (partition: number, event: UsageEvent) => void {
  const registers = [metrics];
  const sent = new Histogram({
    name: 'counterfoil_vendor_seconds',
    help: 'Time spent on each request to a vendor.',
    labelNames: ['outcome'],
    registers,
  });
  const dropped = new Counter({
    name: 'counterfoil_usage_dropped_total',
    help: 'Usage events that were lost.',
    labelNames: ['why'],
    registers,
  });
  const client = new StreamsClient(link);
  const meters = partitions.map(
    (partition) =>
      new Meter(
        (events) =>
          lastValueFrom(
            client.emit(
              { stream: 'usage', partition } satisfies Address,
              { v: 1, events } satisfies UsageMessage,
            ),
          ),
        (why, count) => dropped.inc({ why }, count),
      ),
  );
  onStop(() => Promise.all(meters.map((meter) => meter.drain(1000))));
  return (partition, event) => {
    sent.observe({ outcome: event.outcome }, event.durationMs / 1000);
    meters[partition]?.record(event);
  };
}
