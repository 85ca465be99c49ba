import assert from 'node:assert/strict';
import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { startHere } from '../services.js';
import type { ThreadPlan } from './service-thread.js';

assert(parentPort);
const services = await Promise.all((workerData as ThreadPlan).map(([name, env]) => startHere(name, env)));
parentPort.postMessage('started');
await once(parentPort, 'message');
for (const service of services) await service.stop();
parentPort.postMessage('stopped');
