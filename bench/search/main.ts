// npm run bench:search -- [FOLDER] [DOCUMENTS]. Searches the documents of FOLDER/openapi as one workspace.
import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { searchTools } from '#libs/discover';
import { corpusSnapshot, requestsOf } from './corpus.js';

const ROUNDS = 5;
const [folder = '../shared/corpus', documents = 'Infinity'] = process.argv.slice(2);
const snapshot = corpusSnapshot(resolve(process.env.INIT_CWD ?? '.', folder), Number(documents));
const requests = [...requestsOf('held-out'), ...requestsOf('tuning')].map(({ request }) => request);
const tools = new Set(snapshot.tools);

function bytesHeld(): number {
  assert(globalThis.gc, 'run this with --expose-gc');
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

async function timed(query: string, visible = tools): Promise<number> {
  const startedAt = performance.now();
  await searchTools(snapshot, visible, query, 5);
  return performance.now() - startedAt;
}

function report(what: string, times: number[]): void {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number): string => (sorted[Math.ceil(share * sorted.length) - 1] ?? NaN).toFixed(2);
  console.log(`${what}, ${times.length} times: p50 ${at(0.5)} ms, p99 ${at(0.99)} ms, slowest ${at(1)} ms`);
}

// What compiling left behind is freed only after a turn of the event loop.
bytesHeld();
await sleep(100);
const before = bytesHeld();
const delays = monitorEventLoopDelay({ resolution: 1 });
delays.enable();
await sleep(5);
const indexMs = await timed('refund');
await sleep(5);
delays.disable();
console.log(
  `index of ${tools.size} tools: ${indexMs.toFixed(0)} ms, ${((bytesHeld() - before) / 1e6).toFixed(1)} MB, ` +
    `longest stall of the event loop ${(delays.max / 1e6).toFixed(0)} ms`,
);
assert((await searchTools(snapshot, tools, 'add a pet', 5)).length > 0);

const everyday: number[] = [];
for (let round = 0; round < ROUNDS; round++)
  for (const request of requests) everyday.push(await timed(request));
report('a search', everyday);

const [first, longest]: [number[], number[]] = [[], []];
for (const [index, request] of requests.slice(0, 100).entries()) {
  first.push(await timed(request, new Set(tools)));
  longest.push(await timed(requests.slice(index, index + 25).join(' ')));
}
report("an agent's first search", first);
report('a search at the limit of 32 words', longest);
