import { repeat } from '#libs/async';
import type { StreamName } from '#libs/contracts';
import type { ServiceContext } from '#libs/runtime';
import { backlogOf } from '#libs/streams';

const SAMPLE_EVERY_MS = 250;
const RING_STREAMS: StreamName[] = ['calls', 'permits', 'outcomes'];
const WATCHED: StreamName[] = [...RING_STREAMS, 'inbound', 'model-calls'];

/** Gives, for a partition, how long the oldest message on its ring, or on `streams`, has waited for a consumer. */
export function watchBacklog({
  link,
  partitions,
  onStop,
}: ServiceContext): (partition: number, streams?: StreamName[]) => number {
  let agesMs: Map<StreamName, number>[] = [];

  const sample = async (partition: number): Promise<Map<StreamName, number>> => {
    const ages = WATCHED.map(async (stream) => {
      const backlog = await backlogOf(link, link.keys.stream(partition, stream));
      return [stream, backlog.ageMs] as const;
    });
    return new Map(await Promise.all(ages));
  };
  // While Redis is away, the enqueue itself refuses.
  const sampling = repeat(
    SAMPLE_EVERY_MS,
    async () => (agesMs = await Promise.all(partitions.map(sample))),
    () => (agesMs = []),
  );
  onStop(() => sampling.stop());
  return (partition, streams = RING_STREAMS) =>
    Math.max(...streams.map((stream) => agesMs[partition]?.get(stream) ?? 0));
}
