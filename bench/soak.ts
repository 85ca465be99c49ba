import { LocalRedis, testLink } from '#libs/testkit';
import { type Arrival, arrive } from './arrivals.js';
import { atMost, type Part } from './goals.js';
import { usageOfTree } from './processes.js';
import { startGateway, stopAll } from './subjects.js';
import { chatCall, mcpCall, TOOLS } from './workload.js';

const PER_SECOND = 200;
const SAMPLES = 30;
const FAULTS_SHOWN = 10;
const GROWTH_MAX = 1.1;

/** The lowest of several looks, which stands for what a collection leaves. */
async function heapMbOf(url: string, until: Promise<unknown>): Promise<number> {
  let least = Infinity;
  const wait = (): Promise<unknown> => new Promise((done) => setTimeout(done, 1000, 'again'));
  while ((await Promise.race([until, wait()])) === 'again') {
    // A service does not answer in the moment of its move.
    const text = await fetch(`${url}/metrics`).then(
      (response) => response.text(),
      () => undefined,
    );
    if (text !== undefined)
      least = Math.min(least, Number(/^nodejs_heap_size_used_bytes\S* (\d+)/m.exec(text)?.[1]) / 1e6);
  }
  return Math.round(least);
}

/** Plain tool calls, destructive ones and model calls in turn, at a steady rate. */
export const soak: Part = async ({ vendorUrl, soakMinutes }) => {
  const redis = await LocalRedis.start();
  const link = await testLink({ url: redis.url });
  try {
    const gateway = await startGateway(vendorUrl, [], {}, { REDIS_URL: redis.url });
    const { url, key, pid } = gateway;
    // A busy gateway moves it to a second thread, which has a heap of its own.
    const receiptsUrl = await gateway.urlOf('receipts');
    let made = 0;
    const request = () =>
      ++made % 3 === 0
        ? chatCall(key, made)
        : mcpCall(made % 3 === 1 ? TOOLS.plain : TOOLS.destructive, key, made);
    const samples = [];
    let unserved: Arrival[] = [];
    for (let n = 0; n < SAMPLES; n++) {
      const load = arrive(url, request, PER_SECOND, (soakMinutes * 60) / SAMPLES);
      const [heap, receiptsHeap] = await Promise.all([heapMbOf(url, load), heapMbOf(receiptsUrl, load)]);
      unserved = unserved.concat((await load).filter(({ kind }) => kind !== 'served'));
      const info = await link.run((client) => client.info());
      const [, keys, expiring] = /keys=(\d+),expires=(\d+)/.exec(info) ?? [];
      samples.push({
        calls: made,
        heap,
        receiptsHeap,
        resident: Math.round(usageOfTree(pid).residentBytes / 1e6),
        redis: Math.round(Number(/^used_memory:(\d+)/m.exec(info)?.[1]) / 1e5) / 10,
        'keys with no lifetime': Number(keys) - Number(expiring),
      });
    }
    console.log(`${soakMinutes} minutes at ${PER_SECOND} calls a second. Memory is in MB.`);
    console.table(samples);
    for (const { kind, fault = '' } of unserved.slice(0, FAULTS_SHOWN))
      console.log(`Not served: ${kind} ${fault}`);
    const [middle, last] = [samples.slice(SAMPLES / 3, -SAMPLES / 3), samples.slice(-SAMPLES / 3)];
    const growthOf = (figure: 'heap' | 'receiptsHeap' | 'redis'): number =>
      Math.min(...last.map((each) => each[figure])) / Math.min(...middle.map((each) => each[figure]));
    return [
      atMost('steady load: calls not served', unserved.length, 0),
      atMost('steady load: heap in the last third, of that in the second', growthOf('heap'), GROWTH_MAX),
      atMost("steady load: the same for receipts' thread", growthOf('receiptsHeap'), GROWTH_MAX),
      atMost('steady load: the same for Redis', growthOf('redis'), GROWTH_MAX),
    ];
  } finally {
    link.close();
    await stopAll();
    await redis.stop();
  }
};
