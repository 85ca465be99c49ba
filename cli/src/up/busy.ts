import { pause } from '#libs/async';

const SAMPLE_MS = 1000;
const BUSY_UTILIZATION = 0.7;
/** Longer than a start, an apply or a burst. */
const BUSY_SAMPLES = 3;

/** Gives true once this thread has stayed busy for a while, or false if `signal` aborts first. */
export async function untilBusy(signal: AbortSignal): Promise<boolean> {
  for (let samples = 0; samples < BUSY_SAMPLES && !signal.aborted;) {
    const before = performance.eventLoopUtilization();
    await pause(SAMPLE_MS, signal);
    samples = performance.eventLoopUtilization(before).utilization >= BUSY_UTILIZATION ? samples + 1 : 0;
  }
  return !signal.aborted;
}
