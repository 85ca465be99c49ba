import { DelayedError, type Job, Queue, Worker } from 'bullmq';
import type { z } from 'zod';
import { within } from '#libs/async';
import {
  type JobOptions,
  type JobQueue,
  type Logger,
  messageOf,
  NotReady,
  type QueueName,
} from '#libs/contracts';
import type { RedisLink } from '#libs/redis';
import { idsOf } from '#libs/tracing';

const ADD_TIMEOUT_MS = 5000;
const CLOSE_TIMEOUT_MS = 2000;
const PUT_OFF_MS = 500;
const PUT_OFF_MS_MAX = 30_000;

// The link reports an outage of Redis; unheard, the event would end the process.
const ignore = (): void => undefined;

function optionsOf(link: RedisLink, partition: number) {
  return {
    // Inside the partition's hash tag, as BullMQ's scripts need on a cluster.
    prefix: link.keys.partition(partition, 'jobs'),
    connection: link.connectionFor(partition),
  };
}

/** Adds jobs to one queue of each partition. */
export class JobQueues<T> implements JobQueue<T> {
  private readonly queues = new Map<number, Queue>();

  constructor(
    private readonly link: RedisLink,
    private readonly name: QueueName,
  ) {}

  async add(partition: number, job: T, { id, delayMs, retry }: JobOptions): Promise<void> {
    const adding = this.queueOf(partition).add(this.name, job, {
      jobId: id,
      delay: delayMs,
      attempts: retry?.attemptsMax,
      backoff: retry && { type: 'exponential', delay: retry.firstWaitMs },
      removeOnComplete: true,
      removeOnFail: true,
    });
    // BullMQ waits for ever for a first connection.
    const added = await within(ADD_TIMEOUT_MS, adding).catch((error: unknown) => {
      throw new NotReady('Redis cannot take a job', new Error(messageOf(error)));
    });
    if (!added) throw new NotReady('Redis cannot take a job');
  }

  async close(): Promise<void> {
    await within(CLOSE_TIMEOUT_MS, Promise.all([...this.queues.values()].map((queue) => queue.close())));
  }

  private queueOf(partition: number): Queue {
    let queue = this.queues.get(partition);
    if (!queue) {
      const { prefix, connection } = optionsOf(this.link, partition);
      queue = new Queue(this.name, {
        prefix,
        connection: { ...connection, enableOfflineQueue: false, maxRetriesPerRequest: 0 },
        streams: { events: { maxLen: 100 } },
      });
      this.queues.set(partition, queue.on('error', ignore));
    }
    return queue;
  }
}

/** `signal` aborts when the service is stopping. `isLast` says that a failure will not be tried again. */
export type JobHandler<T> = (
  job: T,
  context: { partition: number; signal: AbortSignal; isLast: boolean },
) => Promise<void>;

interface WorkersOptions<T> {
  link: RedisLink;
  log: Logger;
  name: QueueName;
  partitions: number[];
  schema: z.ZodType<T>;
  concurrency: number;
  /** How many jobs of one owner may be in hand. The rest are put off, and lose none of their attempts. */
  share?: { ownerOf: (job: T) => string; max: number };
  /** A job whose worker has been silent for this long runs again. */
  leaseMs: number;
  handle: JobHandler<T>;
  observe?: (result: 'handled' | 'failed' | 'dead', seconds: number) => void;
}

/** Runs the jobs of one queue of each partition, each at least once. */
export class JobWorkers<T> {
  private readonly stopping = new AbortController();
  private readonly workers: Worker[];
  private readonly inHand = new Map<string, number>();

  constructor(private readonly options: WorkersOptions<T>) {
    const { link, log, name, partitions, concurrency, leaseMs } = options;
    this.workers = partitions.map((partition) =>
      new Worker(name, (job, token) => this.run(partition, job, token), {
        ...optionsOf(link, partition),
        concurrency,
        lockDuration: leaseMs,
        stalledInterval: leaseMs,
        maxStalledCount: 5,
      })
        .on('error', ignore)
        .on('failed', (job, error) =>
          log.warn({ queue: name, job: job?.id, ...idsOf(job?.data), cause: error.message }, 'a job failed'),
        ),
    );
  }

  async close(): Promise<void> {
    this.stopping.abort();
    await within(CLOSE_TIMEOUT_MS, Promise.all(this.workers.map((worker) => worker.close())));
  }

  private async run(partition: number, job: Job, token?: string): Promise<void> {
    const { schema, share, handle, observe } = this.options;
    const data = schema.parse(job.data);
    const owner = share?.ownerOf(data) ?? '';
    const held = this.inHand.get(owner) ?? 0;
    if (share && held >= share.max) {
      // Longer each time, so that a long backlog does not keep Redis busy.
      const waitMs = Math.min(PUT_OFF_MS * job.attemptsStarted, PUT_OFF_MS_MAX);
      await job.moveToDelayed(Date.now() + Math.round((waitMs * (1 + Math.random())) / 2), token);
      throw new DelayedError();
    }
    this.inHand.set(owner, held + 1);
    const isLast = job.attemptsMade + 1 >= (job.opts.attempts ?? 1);
    const startedAt = performance.now();
    let isHandled = false;
    try {
      await handle(data, { partition, signal: this.stopping.signal, isLast });
      isHandled = true;
    } finally {
      observe?.(isHandled ? 'handled' : isLast ? 'dead' : 'failed', (performance.now() - startedAt) / 1000);
      const left = (this.inHand.get(owner) ?? 1) - 1;
      if (left > 0) this.inHand.set(owner, left);
      else this.inHand.delete(owner);
    }
  }
}
