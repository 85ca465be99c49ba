import { z } from 'zod';
import type { Trust } from './trust.js';

// Every string that is said to be an expression is CEL.

export interface Conditions {
  verifiedWhen?: string;
  contradictedWhen?: string;
}

/** A read tool of the same connection, and an expression that gives its arguments. */
export interface Reading {
  tool: string;
  args: string;
}

export interface WebhookCheck extends Conditions {
  /** An event is about a call if the two expressions of any pair give the same value. */
  match: { call: string; event: string }[];
  /** How long after the call an event still counts. */
  windowMs: number;
}

/** How to tell whether a tool's call really had its effect. */
export interface Effect extends Conditions {
  readback?: Reading;
  /** On a federated connection: true once the read-back shows the effect, on the third party's word. */
  attestedWhen?: string;
  /** Looks for the effect of a call whose answer was lost. */
  lookup?: Reading & { foundWhen: string };
  webhook?: WebhookCheck;
  /** How long a receipt may stay `pending`. */
  deadlineMs: number;
}

export const WebhookScheme = z.enum(['stripe', 'github', 'twilio', 'standard']);
export type WebhookScheme = z.infer<typeof WebhookScheme>;

export type EvidenceSource = 'response' | 'readback' | 'lookup' | 'webhook';

/** What a source's word counts for, once its tier has been weighed. */
export type Finding = 'confirms' | 'contradicts' | 'inconclusive';

export interface Evidence {
  source: EvidenceSource;
  finding: Finding;
  trust: Trust;
  /** The expression that held. */
  condition: string;
  observedAt: string;
  /** When the vendor says that it happened, where an event is dated. */
  occurredAt?: string;
  /** The tool that was read. */
  via?: string;
  vendorStatus?: number;
  /** The vendor's id for the read, or for its event. */
  vendorId?: string;
  /** `sha256:` and the hex digest of the receipt's id followed by the body that was judged. */
  bodyDigest: string;
}

/** An operator's word on a call that ended `unknown`. */
export interface Resolution {
  outcome: 'succeeded' | 'failed';
  by: string;
  reason: string;
  at: string;
}
