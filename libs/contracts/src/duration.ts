import { z } from 'zod';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const CAUSE = 'expected a whole number with its unit, such as 500ms, 30s, 10m, 24h or 7d';

export function msOf(duration: string): number {
  return parseInt(duration, 10) * (UNIT_MS[duration.replace(/^\d+/, '')] ?? 0);
}

/** A length of time as it is written, from `min` to `max`. */
export function duration(min: string, max: string): z.ZodString {
  return z
    .string(CAUSE)
    .regex(/^\d+(ms|s|m|h|d)$/, { error: CAUSE, abort: true })
    .refine(
      (written) => msOf(written) >= msOf(min) && msOf(written) <= msOf(max),
      `must be from ${min} to ${max}`,
    );
}
