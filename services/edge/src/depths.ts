import { LRUCache } from 'lru-cache';
import { Gauge } from 'prom-client';
import { within } from '#libs/async';
import type { ServiceContext } from '#libs/runtime';
import { type Depth, depthsOf } from '#libs/streams';

const READING_KEPT_MS = 1000;
const READ_TIMEOUT_MS = 2000;

type Reading = Awaited<ReturnType<typeof depthsOf>>;

const OF_EACH_STREAM: Record<string, [help: string, valueOf: (depth: Depth) => number]> = {
  counterfoil_backlog_lag: ['Messages that no consumer has taken.', ({ lag }) => lag],
  counterfoil_backlog_pending: ['Messages that a consumer has in hand.', ({ pending }) => pending],
  counterfoil_backlog_age_seconds: [
    'How long the oldest untaken message has waited.',
    ({ waitingAgeMs }) => waitingAgeMs / 1000,
  ],
  counterfoil_backlog_pending_age_seconds: [
    'How long ago the oldest message in hand was written.',
    ({ pendingAgeMs }) => pendingAgeMs / 1000,
  ],
};

/** Shows how each stream stands. Edge does it since it consumes none, and so outlives any consumer. */
export function showDepths({ link, partitions, metrics }: ServiceContext): void {
  // Kept for a moment, so that Redis pays the same however often anyone scrapes.
  const readings = new LRUCache<number, Partial<Reading>>({
    max: partitions.length,
    ttl: READING_KEPT_MS,
    // A partition that cannot be read has no series: neither an old value nor zero would be true.
    fetchMethod: async (partition) =>
      (await within(READ_TIMEOUT_MS, depthsOf(link, partition)).catch(() => undefined)) ?? {},
  });
  const readAll = (): Promise<Partial<Reading>[]> =>
    Promise.all(partitions.map((partition) => readings.forceFetch(partition)));

  for (const [name, [help, valueOf]] of Object.entries(OF_EACH_STREAM)) {
    new Gauge({
      name,
      help,
      labelNames: ['partition', 'stream'],
      registers: [metrics],
      async collect() {
        const all = await readAll();
        this.reset();
        for (const [partition, { depths = [] }] of all.entries())
          for (const depth of depths) this.set({ partition, stream: depth.stream }, valueOf(depth));
      },
    });
  }
  new Gauge({
    name: 'counterfoil_dead_letters',
    help: 'Dead letters that are kept.',
    labelNames: ['partition'],
    registers: [metrics],
    async collect() {
      const all = await readAll();
      this.reset();
      for (const [partition, { deadLetters }] of all.entries())
        if (deadLetters !== undefined) this.set({ partition }, deadLetters);
    },
  });
}
