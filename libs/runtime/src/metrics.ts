import type { Counter, Histogram } from 'prom-client';

/** Prometheus's usual buckets, and two more, since a caller waits for up to a minute. */
export const CALL_SECONDS_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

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
