import { z } from 'zod';
import { capturedLog, eventually, testLink } from '#libs/testkit';
import { JobQueues, JobWorkers } from './index.js';

it("puts off what is beyond one owner's share, at no cost in attempts, and serves the others", async () => {
  const [link, log] = [await testLink(), capturedLog()];
  const queues = new JobQueues(link, 'commands');
  const begun = [];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const retry = { attemptsMax: 2, firstWaitMs: 10 };
  for (const [index, owner] of ['stuck', 'stuck', 'stuck', 'other'].entries())
    await queues.add(0, { owner }, { id: `job-${index}`, retry });
  const workers = new JobWorkers({
    link,
    log,
    name: 'commands',
    partitions: [0],
    schema: z.object({ owner: z.string() }),
    concurrency: 2,
    share: { ownerOf: ({ owner }) => owner, max: 1 },
    leaseMs: 60_000,
    async handle({ owner }, { isLast }) {
      begun.push(isLast ? 'a last attempt' : owner);
      if (owner === 'stuck') await released;
    },
  });
  try {
    await eventually(() => expect(begun).toEqual(['stuck', 'other']));
    release();
    await eventually(() => expect(begun).toEqual(['stuck', 'other', 'stuck', 'stuck']));
  } finally {
    release();
    await Promise.all([workers.close(), queues.close()]);
    await link.close();
  }
});

it('tells of each attempt, and of the last one apart', async () => {
  const link = await testLink();
  const queues = new JobQueues(link, 'notices');
  const results = [];
  const workers = new JobWorkers({
    link,
    log: capturedLog(),
    name: 'notices',
    partitions: [0],
    schema: z.boolean(),
    concurrency: 1,
    leaseMs: 60_000,
    handle: (works) => (works ? Promise.resolve() : Promise.reject(new Error('refused'))),
    observe: (result) => results.push(result),
  });
  try {
    for (const works of [true, false])
      await queues.add(0, works, { id: `job-${works}`, retry: { attemptsMax: 3, firstWaitMs: 10 } });
    await eventually(() => expect(results).toEqual(['handled', 'failed', 'failed', 'dead']));
  } finally {
    await Promise.all([workers.close(), queues.close()]);
    link.close();
  }
});
