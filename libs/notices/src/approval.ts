import assert from 'node:assert/strict';
import {
  type Approvals,
  type ApprovalView,
  deciderOf,
  type Id,
  type JobQueue,
  type Notice,
  type NoticeJob,
  type OutcomeMessage,
} from '#libs/contracts';
import { announce } from './announce.js';

// A notice may wait in Redis for hours.
const ARGUMENTS_LENGTH_MAX = 16 * 1024;

/** The `data` of an `approval.*` notice. */
export interface ApprovalNews extends ApprovalView {
  /** JSON text. Absent if it is long, or was erased. */
  arguments?: string;
  policies: string[];
  /** Its page in the console, where the console's address is set. */
  url?: string;
}

export interface NewsDeps {
  notices: JobQueue<NoticeJob>;
  approvals: Approvals;
  newsOf: (workspace: string, id: Id<'apr'>) => Promise<ApprovalNews | undefined>;
}

/** Announces the request or the decision in `message`, if it holds one. Call it once that is committed. */
export async function announceApproval(
  deps: NewsDeps,
  partition: number,
  message: OutcomeMessage,
): Promise<void> {
  const id =
    message.kind === 'approval'
      ? message.decided.approvalId
      : message.kind === 'outcome' && message.approvalRequest?.id;
  if (!id) return;
  const { workspace } = message;
  // Control does this too, but may not have yet, and an agent that is woken must find the decision in effect.
  if (message.kind === 'approval' && message.state !== 'pending') {
    const { agent, state, decided } = message;
    await deps.approvals.decide({ workspace, partition }, { id, agent }, state, decided.reason ?? '');
  }
  const news = await deps.newsOf(workspace, id);
  assert(news, 'a committed request is not in its table');
  const isShort = (news.arguments?.length ?? 0) <= ARGUMENTS_LENGTH_MAX;
  const data = { ...news, arguments: isShort ? news.arguments : undefined };
  await announce(
    deps.notices,
    { workspace, partition },
    { ...eventOf(news, message), data, groups: news.approvers },
  );
}

export function approvalIn({ type, data }: Notice): ApprovalNews | undefined {
  return type.startsWith('approval.') ? (data as unknown as ApprovalNews) : undefined;
}

function eventOf(
  { id, agent, case: onCase, tool, approvers, requestedAt }: ApprovalNews,
  message: OutcomeMessage,
): Pick<Notice, 'id' | 'type' | 'at' | 'text'> {
  if (message.kind !== 'approval') {
    const text = `Agent ${agent} asks ${approvers.join(' and ')} to approve a call to ${tool}${onCase ? `, on case ${onCase.id}` : ''}.`;
    return { id: `${id}_0`, type: 'approval.requested', at: requestedAt, text };
  }
  const { decision, groups, at } = message.decided;
  return {
    id: `${id}_${message.ordinal + 1}`,
    type: `approval.${message.state === 'pending' ? 'partly_approved' : message.state}`,
    at,
    text: `${deciderOf(message.decided)} ${decision} agent ${agent}'s call to ${tool}, for ${groups.join(' and ')}.`,
  };
}
