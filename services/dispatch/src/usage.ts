import { Counter, Histogram } from 'prom-client';
import { lastValueFrom } from 'rxjs';
import { repeat } from '#libs/async';
import { Outcome, reachedSending, type UsageEvent, type UsageMessage } from '#libs/contracts';
import { type Dropped, DropTally, Meter } from '#libs/metering';
import { CALL_SECONDS_BUCKETS, fromZero, type ServiceContext } from '#libs/runtime';
import { type Address, StreamsClient } from '#libs/streams';

const REPORT_DROPS_EVERY_MS = 1000;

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
    buckets: CALL_SECONDS_BUCKETS,
    registers,
  });
  const dropped = new Counter({
    name: 'counterfoil_usage_dropped_total',
    help: 'Usage events that were lost.',
    labelNames: ['why'],
    registers,
  });
  fromZero(sent, 'outcome', Outcome.options.filter(reachedSending));
  fromZero(dropped, 'why', ['queue_full', 'write_failed'] satisfies Dropped[]);
  const client = new StreamsClient(link);
  const meters = partitions.map((partition) => {
    const write = (message: Pick<UsageMessage, 'events' | 'dropped'>): Promise<unknown> =>
      lastValueFrom(client.emit({ stream: 'usage', partition } satisfies Address, { v: 1, ...message }));
    const tally = new DropTally();
    const report = (): Promise<void> => tally.flush((counts) => write({ events: [], dropped: counts }));
    const reporting = repeat(REPORT_DROPS_EVERY_MS, report, () => undefined);
    onStop(() => reporting.stop().then(report));
    return new Meter(
      (events) => write({ events }),
      (why, count) => dropped.inc({ why }, count),
      tally,
    );
  });
  onStop(() => Promise.all(meters.map((meter) => meter.drain(1000))));
  return (partition, event) => {
    sent.observe({ outcome: event.outcome }, event.durationMs / 1000);
    meters[partition]?.record(event);
  };
}
