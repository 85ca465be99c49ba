import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Environment, ServiceName } from '#libs/runtime';

export type ThreadPlan = [ServiceName, Environment][];

export interface ServiceThread {
  /** Stops all its services, in their order. It may be called again. */
  stop: () => Promise<void>;
}

/** Starts services together on a thread of their own. A crash there ends the process, as one on this thread would. */
export async function startThread(plan: ThreadPlan): Promise<ServiceThread> {
  const worker = new Worker(new URL('service-worker.js', import.meta.url), { workerData: plan });
  await once(worker, 'message');
  const stop = async (): Promise<void> => {
    worker.postMessage('stop');
    await once(worker, 'message');
    await worker.terminate();
  };
  let stopped: Promise<void> | undefined;
  return { stop: () => (stopped ??= stop()) };
}
