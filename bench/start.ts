import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { atMost, type Part } from './goals.js';
import { quantile } from './load.js';
import { residentBytesOf, usageOfTree } from './processes.js';
import { startGateway } from './subjects.js';
import { mcpCall, ORDER_ID, TOOLS } from './workload.js';

const IDLE_MS = 10_000;
/** By then V8 has given back what starting took. */
const SETTLED_MS = 60_000;

/** Each start is a first one: it makes its keys, its database and its Redis. */
export const start: Part = async ({ vendorUrl, rounds }) => {
  const runs = [];
  let lastPid = 0;
  for (let round = 0; round < rounds; round++) {
    const startedAt = performance.now();
    const { url, key, pid } = await startGateway(vendorUrl, []);
    const { path, ...request } = mcpCall(TOOLS.plain, key, 1);
    assert((await (await fetch(url + path, request)).text()).includes(ORDER_ID));
    const seconds = (performance.now() - startedAt) / 1000;
    await sleep(IDLE_MS);
    runs.push({
      seconds,
      mb: residentBytesOf(pid) / 1e6,
      'mb with Redis': usageOfTree(pid).residentBytes / 1e6,
    });
    lastPid = pid;
  }
  await sleep(SETTLED_MS - IDLE_MS);
  console.log(`up, from its start to its first answered call, and its memory ${IDLE_MS / 1000} s later`);
  console.table(runs);
  console.log(
    `The last holds ${(residentBytesOf(lastPid) / 1e6).toFixed(0)} MB after ${SETTLED_MS / 1000} s.`,
  );
  return [
    atMost(
      'start to first answer, s',
      quantile(
        runs.map(({ seconds }) => seconds),
        0.5,
      ),
      3,
    ),
    atMost(
      'idle memory, MB',
      quantile(
        runs.map(({ mb }) => mb),
        0.5,
      ),
      250,
    ),
  ];
};
