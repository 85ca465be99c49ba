import { z } from 'zod';
import type { Id } from './ids.js';

/** What a connection of the trusted worker tier has besides its vendor. */
export interface TrustedWorker {
  url: string;
  /** The secret that signs the tokens of calls to it. */
  signingKey: string;
  allowPrivate: boolean;
  reviewer: string;
  /** Those that it may plan, in upper case. */
  methods: string[];
  /** Paths after `baseUrl` at which a POST only reads. */
  readPosts: string[];
  /** The headers that it may set: names in lower case, and prefixes that end in `*`. */
  allowHeaders: string[];
  /** The vendor's headers that it is shown, in lower case. */
  showHeaders: string[];
  /** `trust: allow_connector_attested`. */
  mayVerify: boolean;
}

/** One request of a trusted worker's sequence, as dispatch saw it. It goes in the ledger, so it has no path. */
export const Step = z.looseObject({
  method: z.string(),
  /** As the workspace spells it. Under a wildcard, the real one could be an argument. */
  host: z.string(),
  writes: z.boolean(),
  outcome: z.enum(['succeeded', 'failed', 'unknown', 'not_sent']),
  trust: z.literal('gateway_observed'),
  vendorStatus: z.int().optional(),
  vendorRequestId: z.string().optional(),
  tries: z.int().optional(),
  redirects: z.int().optional(),
  sentAt: z.string().optional(),
  endedAt: z.string().optional(),
});
export type Step = z.infer<typeof Step>;

/** Whether a sequence may have left something behind at the vendor, however its call ended. */
export function mayHaveWritten(steps: Step[] = []): boolean {
  return steps.some(({ writes, outcome }) => writes && (outcome === 'succeeded' || outcome === 'unknown'));
}

/** The steps of calls in flight, kept so that they outlast the replica that made them. */
export interface StepJournal {
  /** False if `attempt` no longer holds the call, or another replica has begun to close it. */
  note(call: StepsOf, attempt: string, steps: Step[]): Promise<boolean>;
  /** Gives what was noted of a call that is "sending", and takes no more. */
  close(call: StepsOf): Promise<Step[] | undefined>;
}

export interface StepsOf {
  workspace: string;
  receiptId: Id<'rcpt'>;
}
