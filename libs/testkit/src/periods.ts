const HOUR_MS = 60 * 60_000;

/**
 * Runs `work` again if it fails while an hour turns, as every running total may start afresh then.
 * `work` must begin from nothing.
 */
export async function inOnePeriod(work: () => Promise<void>): Promise<void> {
  const hour = (): number => Math.floor(Date.now() / HOUR_MS);
  const began = hour();
  try {
    await work();
  } catch (error) {
    if (hour() === began) throw error;
    await work();
  }
}
