import { z } from 'zod';

const Members = z.record(z.string(), z.unknown());

/** A tool as a third party describes it. */
export const UpstreamTool = z.looseObject({
  name: z.string(),
  title: z.string().optional(),
  description: z.string().optional(),
  inputSchema: Members,
  outputSchema: Members.optional(),
  annotations: Members.optional(),
});
export type UpstreamTool = z.infer<typeof UpstreamTool>;

/** All that a third party lists. `skipped` are those that a lock file could not hold. */
export const Listing = z.looseObject({
  tools: z.array(UpstreamTool),
  skipped: z.array(z.looseObject({ name: z.string(), reason: z.string() })),
});
export type Listing = z.infer<typeof Listing>;

/** `digest` is of what was listed at the time, so it outlasts a reviewer's edits. */
export type LockedTool = UpstreamTool & { digest: string };

/** What a federated connection's lock file holds. */
export interface Lock {
  /** Absent until the connection has been introspected. */
  tools?: LockedTool[];
  /** How often drift is looked for. Absent if never. */
  checkEveryMs?: number;
}

/** Someone's recorded choice to let a destructive tool run through a third party in prod. */
export interface RiskDecision {
  by: string;
  why: string;
}

/** How one tool differs between a lock and a listing. `diff` has lines that begin with "+", "-" or a space. */
export const ToolChange = z.looseObject({
  name: z.string(),
  kind: z.enum(['added', 'removed', 'changed']),
  diff: z.string(),
});
export type ToolChange = z.infer<typeof ToolChange>;
