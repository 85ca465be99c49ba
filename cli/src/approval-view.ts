import { type ApprovalDetail, type ApprovalView, bylineOf, deciderOf } from '#libs/contracts';
import { table } from './output.js';

/** A line a request. */
export function approvalTable(approvals: ApprovalView[]): string {
  return table([
    ['ID', 'REQUESTED', 'AGENT', 'TOOL', 'STATE', 'WAITING FOR', 'EXPIRES'],
    ...approvals.map((each) => [
      each.id,
      each.requestedAt,
      each.agent,
      each.tool,
      each.state,
      each.waitingFor.join(', '),
      each.expiresAt,
    ]),
  ]);
}

/** All that an approver needs: the call, its exact arguments, and each policy that held it. */
export function formatApproval(approval: ApprovalDetail): string {
  const facts = table([
    ['id', approval.id],
    ['state', approval.state],
    ['agent', approval.agent],
    ...(approval.case ? caseRowsOf(approval.case) : []),
    ...(approval.signedIn ? [['signed in', bylineOf(approval.signedIn)]] : []),
    ['tool', approval.tool],
    ['arguments', approval.arguments ?? '(no longer kept)'],
    ['waiting for', approval.waitingFor.join(', ')],
    ['requested', approval.requestedAt],
    ['expires', approval.expiresAt],
    ['held call', approval.heldReceiptId],
    ...approval.decisions.map((each) => [
      each.decision,
      `by ${deciderOf(each)} for ${each.groups.join(', ')} at ${each.at}${each.reason ? `: ${each.reason}` : ''}`,
    ]),
    ...(approval.spentBy ? [['spent by', approval.spentBy]] : []),
  ]);
  const rules = approval.rules.map(({ policy, text }) => `Held by ${policy}:\n${text ?? ''}`);
  return [facts, ...rules].join('\n\n');
}

function caseRowsOf({
  id,
  definition,
  binding,
  openedBy,
  scope,
}: NonNullable<ApprovalView['case']>): string[][] {
  return [
    ['case', `${id} (${definition}), opened by ${openedBy}`],
    ['binding', binding],
    ['scope', scope],
  ];
}
