import { hash, randomInt, randomUUID } from 'node:crypto';
import { z } from 'zod';
import { type Id, idSchema, Name } from './ids.js';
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
  /** Those of the access token that opened the case, which must still lead to `agent`. Cedar never sees them. */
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

/** Marks a receipt, a settlement or a usage event as a worker's. */
export const CaseMark = z.object({ caseId: CaseId, binding: Name }).partial();
export type CaseMark = z.infer<typeof CaseMark>;

/** Whoever makes a call: an agent, or a worker under its own name. */
export interface Actor {
  agent: string;
  work?: Work;
}

/** As much of a token's `work` as its calls carry. */
export function callWorkOf({ work }: Actor): Work | undefined {
  if (!work) return undefined;
  const { caseId, definition, binding, scope, opener, tools, models, budgetMicroUsd } = work;
  return { caseId, definition, binding, scope, opener, tools, models, budgetMicroUsd };
}

export function caseMarkOf({ work }: Pick<Actor, 'work'>): CaseMark | undefined {
  return work && { caseId: work.caseId, binding: work.binding };
}

/** The agent whose rates, totals and vendor credentials a call uses: for a worker, its case's opener. */
export function sponsorOf({ agent, work }: Actor): string {
  return work?.opener.agent ?? agent;
}

/** The agent and key that a call is charged to. Cases that no key opened count as one key of their opener's. */
export function payerOf(call: Actor & { keyId: Id<'key'> }): { agent: string; keyId: Id<'key'> } {
  const agent = sponsorOf(call);
  if (!call.work) return { agent, keyId: call.keyId };
  return { agent, keyId: call.work.opener.keyId ?? `key_${hash('sha256', agent).slice(0, 32)}` };
}

/** Whose a call and its idempotency key are: one agent's, on one case or on none. */
export function claimantOf({ agent, work }: Actor): string {
  return work ? `${agent}@${work.caseId}` : agent;
}

/** Whose an approval is. A worker's is its binding's, so it outlasts the token and the name that asked. */
export function requesterOf({ agent, work }: Actor): string {
  return work ? `${work.binding}#${work.caseId}` : agent;
}
