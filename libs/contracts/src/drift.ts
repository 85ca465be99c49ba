import { z } from 'zod';
import { Listing, ToolChange } from './federation.js';
import { idSchema, Name } from './ids.js';
import type { Home } from './keys.js';

/** Has dispatch list a connection's tools, and either give them back or compare them with its lock. */
export const IntrospectionJob = z.looseObject({
  v: z.literal(1),
  purpose: z.enum(['list', 'drift']),
  workspace: Name,
  connection: Name,
  /** Present if someone waits for the answer. */
  requestId: idSchema('req').optional(),
  /** Whose credential to use, where each agent has its own. */
  agent: Name.optional(),
  timeoutMs: z.int().optional(),
});
export type IntrospectionJob = z.infer<typeof IntrospectionJob>;

/** What the last check of one connection found. Stored in Redis. */
export const DriftReport = z.looseObject({
  format: z.literal(1),
  /** Tells which lock it was compared with. */
  lockDigest: z.string(),
  checkedAt: z.iso.datetime(),
  /** The same for as long as the third party lists the same. */
  listingDigest: z.string().optional(),
  changes: z.array(ToolChange),
  /** Why the tools could not be listed. `changes` is then from the check before. */
  fault: z.string().optional(),
});
export type DriftReport = z.infer<typeof DriftReport>;

export const IntrospectionAnswer = z.looseObject({
  format: z.literal(1),
  listing: Listing.optional(),
  fault: z.string().optional(),
});
export type IntrospectionAnswer = z.infer<typeof IntrospectionAnswer>;

export interface Introspections {
  report(home: Home, connection: string): Promise<DriftReport | undefined>;
  keepReport(home: Home, connection: string, report: DriftReport): Promise<void>;
  answer(home: Home, requestId: string, answer: IntrospectionAnswer): Promise<void>;
  /** Each answer can be taken once. */
  takeAnswer(home: Home, requestId: string): Promise<IntrospectionAnswer | undefined>;
}
