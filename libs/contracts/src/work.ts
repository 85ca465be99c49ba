import { randomInt, randomUUID } from 'node:crypto';
import { z } from 'zod';
import { idSchema, Name } from './ids.js';
import { SignedIn } from './sign-in.js';

/** Where a case's worker presents its token. It may send it as a bearer token instead. */
export const WORKER_CREDENTIAL_HEADER = 'x-worker-credential';

/** A token lasts this long at most, unless it is renewed. */
export const WORKER_TOKEN_LIFETIME_MS_MAX = 60 * 60_000;

/** A case's scope travels with each of its workers' calls. */
export const SCOPE_BYTES_MAX = 4096;

/** Shorter than other ids, so that a worker's identity is a `Name`. */
export const CaseId = z.string().regex(/^case_[0-9a-z]{15}$/, 'expected a case_ id');

export function newCaseId(): string {
  return `case_${Array.from({ length: 15 }, () => randomInt(36).toString(36)).join('')}`;
}

/** The name of an ephemeral worker. Its identity is this, after `agent:`. */
export function newWorkerName(caseId: string): string {
  return `worker-${caseId}-${randomUUID()}`;
}

/** Who opened a case. Its workers have no right that this agent lacks, and none if there is no agent. */
export const Opener = z.looseObject({
  agent: Name.optional(),
  /** The key that opened the case, whose budget the workers share. */
  keyId: idSchema('key').optional(),
  signedIn: SignedIn.optional(),
  /** At the issuer, if an access token opened the case. Cedar sees the agent's groups, never these. */
  groups: z.array(z.string()).optional(),
});
export type Opener = z.infer<typeof Opener>;

/** What a worker's token is for. All of it is fixed at dispatch, and none of it is written by a worker. */
export const Work = z.looseObject({
  caseId: CaseId,
  definition: Name,
  binding: Name,
  /** A JSON object as text, so that numbers keep their digits. */
  scope: z.string(),
  opener: Opener,
  /** Globs over tool identities. */
  tools: z.array(z.string()),
  /** Globs over model names. */
  models: z.array(z.string()),
  /** For the binding on this case, over all its dispatches. */
  budgetMicroUsd: z.int().nonnegative().optional(),
});
export type Work = z.infer<typeof Work>;
