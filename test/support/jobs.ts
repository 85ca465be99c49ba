import { z } from 'zod';
import { JobQueues, JobWorkers } from '#libs/jobs';
import { capturedLog, eventually } from '#libs/testkit';

const PATIENCE_MS = 120_000;

/** A queue and a worker of partition 0. `run` adds a job, and waits until it is done. */
export function jobsOn(link) {
  const done = [];
  const queues = new JobQueues(link, 'test');
  const workers = new JobWorkers({
    link,
    log: capturedLog(),
    name: 'test',
    partitions: [0],
    schema: z.string(),
    concurrency: 1,
    leaseMs: 5000,
    handle: async (job) => void done.push(job),
  });
  return {
    async run(id) {
      await eventually(() => queues.add(0, id, { id }), PATIENCE_MS);
      await eventually(() => expect(done).toContain(id), PATIENCE_MS);
    },
    close: () => Promise.all([queues.close(), workers.close()]),
  };
}
