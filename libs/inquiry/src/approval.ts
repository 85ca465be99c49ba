import { type Approval, type ApprovalState, approversOf, isId, Refusal, requesterOf } from '#libs/contracts';
import { type Asker, inquire, type InquiryDeps } from './inquiry.js';

/** What an agent may know of an approval that it asked for. */
export interface ApprovalStatus {
  /** What a model should do now. */
  next: string;
  id: string;
  state: ApprovalState;
  tool: string;
  approvers: string[];
  reason?: string;
  heldReceiptId: string;
  expiresAt: string;
}

const NEXT: Record<ApprovalState, string> = {
  pending:
    'Nobody has decided yet, and the call has not run. Call wait_for_approval again, or tell the user that it is waiting.',
  approved: 'It is approved, but the call has not run. Make it again now, with exactly the same arguments.',
  rejected: 'An approver rejected the call. Do not try it another way: tell the user.',
  spent: 'This approval was given, and a call has already used it. Do not make the call again.',
  expired:
    'The request has expired, and no call used it. Tell the user. Making the call again asks for a new approval.',
};

/** An agent's own approval, once it is no longer `pending` or as it stands after `waitMs`. */
export async function inquireAfterApproval(
  deps: InquiryDeps,
  asker: Asker,
  id: string,
  waitMs: number,
): Promise<ApprovalStatus> {
  const approval = await ownApproval(deps, asker, id, waitMs);
  if (!approval)
    throw new Refusal(
      'not_found',
      'You have no approval with that id. One that has expired is soon forgotten.',
    );
  const { state, reason, request } = approval;
  const { tool, heldReceiptId, expiresAt } = request;
  const approvers = approversOf(request);
  return {
    next: NEXT[state],
    id,
    state,
    tool,
    approvers,
    reason,
    heldReceiptId,
    expiresAt: new Date(expiresAt).toISOString(),
  };
}

export async function ownApproval(
  deps: InquiryDeps,
  asker: Asker,
  id: string,
  waitMs: number,
): Promise<Approval | undefined> {
  if (!isId('apr', id)) return undefined;
  const look = async (): Promise<Approval | undefined> => {
    const approval = await deps.approvals.find(asker.key, id);
    return approval && requesterOf(approval.request) === requesterOf(asker.key) ? approval : undefined;
  };
  return inquire(deps, asker, waitMs, look, (approval) => approval?.state !== 'pending');
}
