import { z } from 'zod';
import type { ApprovalState } from './approval.js';
import { type Id, idSchema, Name } from './ids.js';
import { SignedIn } from './sign-in.js';

export const REASON_LENGTH_MAX = 1000;

/** One person's word on a request, given for the `groups` that it needs and they are in. */
export const ApprovalDecision = z.object({
  approvalId: idSchema('apr'),
  decision: z.enum(['approved', 'rejected']),
  person: Name,
  signedIn: SignedIn.optional(),
  groups: z.array(Name),
  reason: z.string().optional(),
  at: z.iso.datetime(),
});
export type ApprovalDecision = z.infer<typeof ApprovalDecision>;

/** Who decided, for people to read. The name given to someone who is not in `people` says little by itself. */
export function deciderOf({ person, signedIn }: ApprovalDecision): string {
  return signedIn ? `${person} <${signedIn.name ?? signedIn.subject}>` : person;
}

/** A request and what became of it, as people are shown it. */
export interface ApprovalView {
  id: Id<'apr'>;
  state: ApprovalState;
  agent: string;
  /** Where a worker asked. `scope` is JSON text. */
  case?: { id: string; definition: string; binding: string; scope: string; openedBy: string };
  tool: string;
  heldReceiptId: Id<'rcpt'>;
  /** The groups that must approve, and those of them that still have to. */
  approvers: string[];
  waitingFor: string[];
  decisions: ApprovalDecision[];
  requestedAt: string;
  expiresAt: string;
  /** The receipt of the call that it let through. */
  spentBy?: Id<'rcpt'>;
}

export interface ApprovalDetail extends ApprovalView {
  /** Whose sign-in made the call. */
  signedIn?: SignedIn;
  /** JSON text, exactly as policy saw it. Absent once erased. */
  arguments?: string;
  /** The policies that held the call, as they then read. */
  rules: { policy: string; group: string; text?: string }[];
}
