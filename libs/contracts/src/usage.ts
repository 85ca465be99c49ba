/** One agent's use of one tool on one UTC day. */
export interface UsageTotal {
  workspace: string;
  day: string;
  agent: string;
  kind: string;
  name: string;
  calls: number;
  /** Calls that were sent and did not succeed. */
  failures: number;
  durationMs: number;
}
