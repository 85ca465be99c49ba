import {
  type Approval,
  type ApprovalLink,
  type ApprovalRequest,
  type ApprovalRule,
  approversOf,
  type ErrorBody,
  errorBody,
} from '#libs/contracts';

/** Where a call stands that `rules` hold, given the approvals of that same call. */
export type Standing =
  | { kind: 'approved'; approvals: ApprovalLink[] }
  | { kind: 'pending' | 'rejected'; approval: Approval }
  | { kind: 'unasked'; rules: ApprovalRule[] };

export function standingOf(rules: ApprovalRule[], approvals: Approval[]): Standing {
  const thatAre = (state: Approval['state'], among: ApprovalRule[]): Approval[] =>
    approvals.filter((each) => each.state === state && among.some((rule) => covers(each, rule)));

  const approved = thatAre('approved', rules);
  const unlifted = rules.filter((rule) => !approved.some((each) => covers(each, rule)));
  if (unlifted.length === 0)
    return { kind: 'approved', approvals: approved.map(({ request }) => linkTo(request)) };
  // A rejection stands until it expires, so that an agent cannot wear its approvers down.
  const [rejected] = thatAre('rejected', unlifted);
  if (rejected) return { kind: 'rejected', approval: rejected };
  const pending = thatAre('pending', unlifted);
  const unasked = unlifted.filter((rule) => !pending.some((each) => covers(each, rule)));
  return pending[0] && unasked.length === 0
    ? { kind: 'pending', approval: pending[0] }
    : { kind: 'unasked', rules: unasked };
}

export function linkTo({ id, heldReceiptId }: ApprovalRequest): ApprovalLink {
  return { id, heldReceiptId };
}

export function approvalRequired(request: ApprovalRequest): ErrorBody {
  const { id, expiresAt } = request;
  const approvers = approversOf(request);
  return errorBody(
    'approval_required',
    `This call has not run: it needs approval from ${approvers.join(' and ')}, who have been asked (${id}). ` +
      'Tell the user, or wait with wait_for_approval. Once it is approved, call again with the same arguments.',
    { approvalId: id, approvers, expiresAt: new Date(expiresAt).toISOString() },
  );
}

export function approvalRejected({ request, reason }: Approval): ErrorBody {
  const why = reason === undefined ? '' : `, giving the reason ${JSON.stringify(reason)}`;
  return errorBody(
    'approval_rejected',
    `An approver rejected this call${why}. Do not try it another way: tell the user.`,
    { approvalId: request.id },
  );
}

function covers({ request }: Approval, rule: ApprovalRule): boolean {
  return request.rules.some(({ policy, digest }) => policy === rule.policy && digest === rule.digest);
}
