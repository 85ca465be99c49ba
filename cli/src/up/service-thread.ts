import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Environment, ServiceName } from '#libs/runtime';

export type ThreadPlan = [ServiceName, Environment][];

export interface ServiceThread {
  /** One at a time. The thread ends with its last service. */
  stop: (name: ServiceName) => Promise<void>;
}

/** Starts services together on a thread of their own. A crash there ends the process, as one on this thread would. */
export async function startThread(plan: ThreadPlan): Promise<ServiceThread> {
  const worker = new Worker(new URL('service-worker.js', import.meta.url), { workerData: plan });
  await once(worker, 'message');
  const running = new Set(plan.map(([name]) => name));
  return {
    async stop(name) {
      if (!running.delete(name)) return;
      worker.postMessage(name);
      await once(worker, 'message');
      if (running.size === 0) await worker.terminate();
    },
  };
}
