import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Environment, ServiceName } from '#libs/runtime';

/** With an environment it starts the service, and with none it stops it. */
export type Order = [ServiceName, Environment?];

/** It takes one order at a time, and ends with its last service. */
export interface ServiceThread {
  start: (name: ServiceName, env: Environment) => Promise<void>;
  stop: (name: ServiceName) => Promise<void>;
}

/** Resolves once the thread has loaded these services. A crash there ends the process, as one on this thread would. */
export async function startThread(names: readonly ServiceName[]): Promise<ServiceThread> {
  const worker = new Worker(new URL('service-worker.js', import.meta.url), { workerData: names });
  await once(worker, 'message');
  const running = new Set<ServiceName>();
  const order = async (...given: Order): Promise<void> => {
    worker.postMessage(given);
    await once(worker, 'message');
  };
  return {
    async start(name, env) {
      await order(name, env);
      running.add(name);
    },
    async stop(name) {
      if (!running.delete(name)) return;
      await order(name);
      if (running.size === 0) await worker.terminate();
    },
  };
}
