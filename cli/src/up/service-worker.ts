import assert from 'node:assert/strict';
import { on } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import type { ServiceName } from '#libs/runtime';
import { startHere } from '../services.js';
import type { ThreadPlan } from './service-thread.js';

assert(parentPort);
const starts = (workerData as ThreadPlan).map(
  async ([name, env]) => [name, await startHere(name, env)] as const,
);
const services = new Map(await Promise.all(starts));
parentPort.postMessage('started');
for await (const [name] of on(parentPort, 'message')) {
  await services.get(name as ServiceName)?.stop();
  parentPort.postMessage('stopped');
}
