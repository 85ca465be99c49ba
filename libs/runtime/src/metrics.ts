import { type Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { QueueName } from '#libs/contracts';
import type { StreamsServerOptions, Subscription } from '#libs/streams';
import { type Checks, resultsOf } from './probes.js';
import type { ServiceName } from './settings.js';
import { VERSION } from './version.js';

/** Prometheus's usual buckets, and two more, since a caller waits for up to a minute. */
export const CALL_SECONDS_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

const RESULTS = ['handled', 'failed', 'dead'] as const;

/** Starts a series for each value of `label`. Prometheus sees no increase in a series that first appears at 1. */
export function fromZero<Metric extends Counter | Histogram>(
  metric: Metric,
  label: string,
  values: readonly string[],
): Metric {
  for (const value of values) {
    if ('zero' in metric) metric.zero({ [label]: value });
    else metric.inc({ [label]: value }, 0);
  }
  return metric;
}

/** Says what this replica is, and how its checks stand. The Prometheus Operator keeps the label `service` for itself. */
export function showHealth(metrics: Registry, component: ServiceName, checks: Checks): void {
  new Gauge({
    name: 'counterfoil_info',
    help: 'Always 1. It names the service and its release.',
    labelNames: ['component', 'version'],
    registers: [metrics],
  }).set({ component, version: VERSION }, 1);
  new Gauge({
    name: 'counterfoil_ready',
    help: 'Whether each check of /readyz passes.',
    labelNames: ['component', 'check'],
    registers: [metrics],
    async collect() {
      for (const [check, passed] of await resultsOf(checks)) this.set({ component, check }, Number(passed));
    },
  });
}

export function timeMessages(
  metrics: Registry,
  subscriptions: Subscription[],
): StreamsServerOptions['observe'] {
  const handling = new Histogram({
    name: 'counterfoil_message_seconds',
    help: 'Time spent on each stream message, by what became of it.',
    labelNames: ['stream', 'result'],
    buckets: CALL_SECONDS_BUCKETS,
    registers: [metrics],
  });
  for (const { stream } of subscriptions) for (const result of RESULTS) handling.zero({ stream, result });
  return (stream, result, seconds) => handling.observe({ stream, result }, seconds);
}

export function timeJobs(
  metrics: Registry,
  queue: QueueName,
): (result: (typeof RESULTS)[number], seconds: number) => void {
  const name = 'counterfoil_job_seconds';
  // The queues of one service share it.
  const running =
    (metrics.getSingleMetric(name) as Histogram | undefined) ??
    new Histogram({
      name,
      help: 'Time spent on each attempt at a job, by what became of it.',
      labelNames: ['queue', 'result'],
      buckets: [0.01, 0.1, 1, 10, 60],
      registers: [metrics],
    });
  for (const result of RESULTS) running.zero({ queue, result });
  return (result, seconds) => running.observe({ queue, result }, seconds);
}
