import { setTimeout as sleep } from 'node:timers/promises';
import { NotReady } from '#libs/contracts';

/** Waits `ms`, or less if `signal` aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** Gives the result of `work`, or `undefined` once `ms` have passed. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await Promise.race([
      work,
      new Promise<undefined>((resolve) => (timer = setTimeout(resolve, ms, undefined))),
    ]);
  } finally {
    clearTimeout(timer);
  }
}

/** Repeats `work` through an outage, backing off, until `signal` aborts. Other errors pass. */
export async function untilReady<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (let waitMs = 25; ; waitMs = Math.min(waitMs * 2, 1000)) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof NotReady) || signal.aborted) throw error;
    }
    await pause(waitMs, signal);
  }
}

export interface Repeating {
  /** Resolves once the run in progress has ended. */
  stop(): Promise<void>;
}

/** Runs `work` again and again, `everyMs` apart and never overlapping. */
export function repeat(
  everyMs: number,
  work: () => Promise<unknown>,
  onError: (error: unknown) => void,
): Repeating {
  const stopping = new AbortController();
  const running = (async () => {
    for (;;) {
      await pause(everyMs, stopping.signal);
      if (stopping.signal.aborted) return;
      try {
        await work();
      } catch (error) {
        onError(error);
      }
    }
  })();
  return {
    async stop() {
      stopping.abort();
      await running;
    },
  };
}
