import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it stops throwing. The limit only keeps a broken test from hanging. */
export async function eventually<T>(check: () => T | Promise<T>, limitMs = 30_000): Promise<T> {
  const giveUpAt = performance.now() + limitMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > giveUpAt) throw error;
    }
    await sleep(25);
  }
}
