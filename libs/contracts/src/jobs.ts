import { z } from 'zod';
import { idSchema, Name } from './ids.js';
import { CaseId } from './work.js';

// Delayed work, kept by BullMQ. Like wire messages, jobs change only by addition.

export const ErrandPurpose = z.enum(['readback', 'lookup', 'resend']);
export type ErrandPurpose = z.infer<typeof ErrandPurpose>;

/** A request that receipts has dispatch make, to learn what became of a call. */
export const Errand = z.looseObject({
  v: z.literal(1),
  traceparent: z.string().optional(),
  workspace: Name,
  receiptId: idSchema('rcpt'),
  purpose: ErrandPurpose,
  round: z.int(),
  tool: z.string(),
  /** JSON text. */
  arguments: z.string(),
  /** Where the call went. Another address could not speak for it. */
  baseUrl: z.string(),
  /** Nor could another account, where that address is a broker's. */
  account: z.string().optional(),
  /** The call's own snapshot and key, which a resend must still be good under. */
  snapshotVersion: z.int(),
  keyId: z.string(),
  /** Where the key is a worker's token. */
  caseId: CaseId.optional(),
  /** Who made the call, or opened its case. Its credential is the one to use. */
  agent: Name.optional(),
  notAfter: z.int(),
});
export type Errand = z.infer<typeof Errand>;

export type QueueName = 'cases' | 'commands' | 'errands' | 'introspections' | 'notices' | 'presses';

export interface JobOptions {
  /** A job is ignored while another with its id is waiting or running. It may not hold ":". */
  id: string;
  delayMs?: number;
  /** Tries again when the handler throws, waiting `firstWaitMs` and then twice as long each time. */
  retry?: { attemptsMax: number; firstWaitMs: number };
}

export interface JobQueue<T> {
  add(partition: number, job: T, options: JobOptions): Promise<void>;
}
