import { z } from 'zod';
import { ApprovalRule } from './approval-rule.js';
import { idSchema, Name } from './ids.js';
import { Work } from './work.js';

/** Names an approval, and the held call that asked for it. */
export const ApprovalLink = z.looseObject({ id: idSchema('apr'), heldReceiptId: idSchema('rcpt') });
export type ApprovalLink = z.infer<typeof ApprovalLink>;

/** What the first held call asks for. Stored in Redis. */
export const ApprovalRequest = z.looseObject({
  format: z.literal(1),
  ...ApprovalLink.shape,
  agent: Name,
  work: Work.optional(),
  /** The owner of the agent, or of the case's opener, when it asked. */
  owner: Name.optional(),
  tool: z.string(),
  rules: z.array(ApprovalRule),
  expiresAt: z.int(),
  /** The held call's, so that its trace shows what was decided. */
  traceparent: z.string().optional(),
});
export type ApprovalRequest = z.infer<typeof ApprovalRequest>;

export type ApprovalState = 'pending' | 'approved' | 'rejected' | 'spent' | 'expired';

export interface Approval {
  request: ApprovalRequest;
  state: ApprovalState;
  /** Why it was approved or rejected. */
  reason?: string;
}

/** The approvals of one agent's one call, as they stood at `now` by Redis's clock. */
export interface ApprovalsRead {
  now: number;
  /** Changes with each new request, so that two racing calls cannot both make one. */
  revision: string;
  approvals: Approval[];
}

/** The groups that must each approve. */
export function approversOf({ rules }: ApprovalRequest): string[] {
  return [...new Set(rules.map(({ group }) => group))];
}
