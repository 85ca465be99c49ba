import { z } from 'zod';
import {
  ApprovalDecision,
  type ApprovalDetail,
  type ApprovalView,
  idSchema,
  SignedIn,
} from '#libs/contracts';
import { ApprovalsQuery, DecisionBody } from '../approvals.controller.js';
import { named, type Operations, shapeOf, text, texts, time } from './operation.js';

const fields = {
  id: idSchema('apr'),
  state: ApprovalsQuery.shape.state.unwrap(),
  agent: text,
  case: z
    .object({ id: text, definition: text, binding: text, scope: text.describe('JSON text.'), openedBy: text })
    .optional(),
  tool: text,
  heldReceiptId: idSchema('rcpt'),
  approvers: texts,
  waitingFor: texts,
  decisions: z.array(named('Decision', ApprovalDecision)),
  requestedAt: time,
  expiresAt: time,
  spentBy: idSchema('rcpt').optional(),
};
const Approval = named('Approval', shapeOf<ApprovalView>(fields));
const Detail = shapeOf<ApprovalDetail>({
  ...fields,
  signedIn: SignedIn.optional(),
  arguments: text.optional().describe('JSON text, exactly as policy saw it. Absent once erased.'),
  rules: z.array(z.object({ policy: text, group: text, text: text.optional() })),
});

export const APPROVALS: Operations = {
  'GET /approvals': {
    id: 'listApprovals',
    summary: 'List requests for approval, newest first. An approver sees those of their groups',
    query: ApprovalsQuery,
    answer: z.object({ approvals: z.array(Approval), nextBefore: idSchema('apr').optional() }),
  },
  'GET /approvals/{id}': {
    id: 'getApproval',
    summary: 'Read a request, with its arguments and the policies that held it',
    answer: named('ApprovalDetail', Detail),
  },
  'POST /approvals/{id}/approve': {
    id: 'approve',
    summary: 'Approve a request',
    body: DecisionBody,
    answer: Approval,
  },
  'POST /approvals/{id}/reject': {
    id: 'reject',
    summary: 'Reject a request',
    body: DecisionBody,
    answer: Approval,
  },
};
