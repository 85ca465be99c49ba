import { setImmediate as nextTurn } from 'node:timers/promises';

/** A turn of the event loop that took less than this found nothing else to do. */
const EMPTY_TURN_MS = 0.1;

/**
 * Waits until the thread has nothing else to do, or for `msMax`. Work whose cost is mostly fixed, such as a
 * commit, then gathers more under load, and is not held back at all without it.
 */
export async function lull(msMax: number): Promise<void> {
  const giveUpAt = performance.now() + msMax;
  // This one ends the turn in progress, which says nothing of the next.
  await nextTurn();
  for (let turnMs = Infinity; turnMs >= EMPTY_TURN_MS && performance.now() < giveUpAt;) {
    const startedAt = performance.now();
    await nextTurn();
    turnMs = performance.now() - startedAt;
  }
}
