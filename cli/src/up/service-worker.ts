import assert from 'node:assert/strict';
import { on } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import type { RunningService, ServiceName } from '#libs/runtime';
import { LOADERS, startHere } from '../services.js';
import type { Order } from './service-thread.js';

assert(parentPort);
await Promise.all((workerData as ServiceName[]).map((name) => LOADERS[name]()));
parentPort.postMessage('loaded');
const services = new Map<ServiceName, RunningService>();
for await (const [order] of on(parentPort, 'message')) {
  const [name, env] = order as Order;
  if (env) services.set(name, await startHere(name, env));
  else await services.get(name)?.stop();
  // The log writes at the end of a turn, and this thread may be ended at once.
  await nextTurn();
  parentPort.postMessage('done');
}
