import { z } from 'zod';
import { Name } from './ids.js';
import type { CaseMark } from './work.js';

export const NO_USAGE = {
  calls: 0,
  /** Calls that were sent and did not succeed. */
  failures: 0,
  /** Calls whose charge is an estimate or the whole reservation. */
  partials: 0,
  durationMs: 0,
  /** Without cache reads and writes. */
  inputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  outputTokens: 0,
  microUsd: 0,
};
export type UsageCounts = typeof NO_USAGE;

/** One agent's use of one tool or model on one UTC day, or the part of it that one binding of one case made. */
export interface UsageTotal extends UsageCounts, CaseMark {
  workspace: string;
  day: string;
  agent: string;
  kind: string;
  name: string;
}

/** How many of a workspace's events of one UTC day never reached the meter. */
export const DroppedUsage = z.looseObject({ workspace: Name, day: z.string(), events: z.int() });
export type DroppedUsage = z.infer<typeof DroppedUsage>;
