import type { ApprovalDetail, ApprovalView } from '#libs/contracts';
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
    ['tool', approval.tool],
    ['arguments', approval.arguments ?? '(no longer kept)'],
    ['waiting for', approval.waitingFor.join(', ')],
    ['requested', approval.requestedAt],
    ['expires', approval.expiresAt],
    ['held call', approval.heldReceiptId],
    ...approval.decisions.map(({ decision, person, groups, at, reason }) => [
      decision,
      `by ${person} for ${groups.join(', ')} at ${at}${reason ? `: ${reason}` : ''}`,
    ]),
    ...(approval.spentBy ? [['spent by', approval.spentBy]] : []),
  ]);
  const rules = approval.rules.map(({ policy, text }) => `Held by ${policy}:\n${text ?? ''}`);
  return [facts, ...rules].join('\n\n');
}
