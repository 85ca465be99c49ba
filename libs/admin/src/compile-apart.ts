import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { bulkhead, isBulkheadRejectedError } from 'cockatiel';
import { within } from '#libs/async';
import { Refusal } from '#libs/contracts';
import type { Compilation, Sources } from '#libs/workspace';

const COMPILE_MS_MAX = 120_000;
const COMPILE_HEAP_MB_MAX = 2048;

const oneAtATime = bulkhead(1, 8);
let waiting: Worker | undefined;

/** Starts the thread of the next compile, so that it loads its code while this one does other work. */
export function expectCompile(): void {
  // If it fails before it is needed, the compile starts another, and reports why.
  waiting ??= startWorker().once('error', () => (waiting = undefined));
}

function startWorker(): Worker {
  return new Worker(new URL('compile-worker.js', import.meta.url), {
    resourceLimits: { maxOldGenerationSizeMb: COMPILE_HEAP_MB_MAX },
  });
}

/** Compiles on another thread: a large document takes seconds, and under `up` calls share this one. */
export async function compileApart(sources: Sources): Promise<Compilation> {
  try {
    return await oneAtATime.execute(() => compileInWorker(sources));
  } catch (error) {
    if (isBulkheadRejectedError(error))
      throw new Refusal('overloaded', 'Too many applies are waiting. Try again shortly.');
    if ((error as { code?: string }).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    throw new Refusal('too_large', `The workspace needs more than ${COMPILE_HEAP_MB_MAX} MB to compile.`);
  }
}

async function compileInWorker(sources: Sources): Promise<Compilation> {
  const worker = waiting ?? startWorker();
  waiting = undefined;
  try {
    worker.postMessage(sources);
    const message = await within(COMPILE_MS_MAX, once(worker, 'message'));
    if (!message)
      throw new Refusal('too_large', `The workspace takes more than ${COMPILE_MS_MAX / 1000} s to compile.`);
    return message[0] as Compilation;
  } finally {
    void worker.terminate();
  }
}
