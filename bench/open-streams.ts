import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { atMost, type Part } from './goals.js';
import { quantile } from './load.js';
import { usageOfTree } from './processes.js';
import { startGateway } from './subjects.js';
import { chatCall } from './workload.js';

const STREAMS = 1000;
const SAMPLES = 12;
const SAMPLE_SECONDS = 10;
const GROWTH_MAX = 1.1;

export const openStreams: Part = async ({ vendorUrl }) => {
  const { url, key, pid } = await startGateway(vendorUrl, []);
  const pool = new Pool(url);
  const residentMb = (): number => Math.round(usageOfTree(pid).residentBytes / 1e6);
  const idleMb = residentMb();
  let [open, bytes] = [0, 0];
  try {
    for (let n = 0; n < STREAMS; n++) {
      const { statusCode, body } = await pool.request(chatCall(key, n, { stream: true }));
      assert.equal(statusCode, 200);
      open++;
      body.on('data', (chunk: Buffer) => (bytes += chunk.length));
      body.on('error', () => undefined).on('close', () => open--);
    }
    const samples = [];
    for (let n = 1; n <= SAMPLES; n++) {
      await sleep(SAMPLE_SECONDS * 1000);
      samples.push({
        seconds: n * SAMPLE_SECONDS,
        'MB relayed': Math.round(bytes / 1e6),
        'RSS MB': residentMb(),
      });
    }
    assert.equal(open, STREAMS, 'streams ended early');
    console.log(`${STREAMS} open streams through up, which held ${idleMb} MB when idle`);
    console.table(samples);
    const sizes = samples.map((sample) => sample['RSS MB']);
    const growth = quantile(sizes.slice(-SAMPLES / 3), 0.5) / quantile(sizes.slice(0, SAMPLES / 3), 0.5);
    return [atMost('open streams: memory in the last third, of that in the first', growth, GROWTH_MAX)];
  } finally {
    await pool.destroy();
  }
};
