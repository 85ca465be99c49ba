import { GatewayClient } from '#libs/testkit';
import { shopFiles } from './shop.js';

export const FINANCE_RULE = `@id("large-refunds")
@approvers("finance")
forbid (principal, action == Action::"shop.createRefund", resource)
when { context.args.body.amount > 5000 }
unless { context.approved };`;

export const LEGAL_RULE = `@id("huge-refunds")
@approvers("legal")
forbid (principal, action == Action::"shop.createRefund", resource)
when { context.args.body.amount > 100000 }
unless { context.approved };`;

const PEOPLE = {
  'finance-lead': { groups: ['finance'], slack: 'U0FINANCE' },
  'finance-deputy': { groups: ['finance'] },
  counsel: { groups: ['legal'], slack: 'U0COUNSEL' },
  'support-lead': { groups: ['finance'], slack: 'U0SUPPORT' },
};

/** The shop, where finance approves large refunds and legal huge ones. `support-lead` owns agent `owned`. */
export function approvalFiles(
  vendorUrl: string,
  {
    people = {},
    rules = [FINANCE_RULE, LEGAL_RULE],
    owner = 'support-lead',
    more = '',
    workspace = 'acme',
  } = {},
) {
  const agents = `owned: { groups: [support], tools: ["shop.*"], owner: ${owner} }`;
  const files = shopFiles(vendorUrl, { agents, workspace });
  return {
    ...files,
    'workspace.yaml': `${files['workspace.yaml']}people: ${JSON.stringify({ ...PEOPLE, ...people })}\n${more}\n`,
    'policies/shop.cedar': [
      '@id("support-uses-shop")\npermit (principal in Group::"support", action, resource);',
      ...rules,
    ].join('\n\n'),
  };
}

/** The admin API as the holder of `token` meets it. */
export function holding(gateway, token: string) {
  const client = Object.assign(new GatewayClient(), { adminUrl: gateway.adminUrl, adminToken: token });
  return {
    token,
    send: (method, path, body?) => client.admin(method, path, body),
    approve: (id, body?) => client.admin('POST', `/approvals/${id}/approve`, body),
    reject: (id, body?) => client.admin('POST', `/approvals/${id}/reject`, body),
  };
}

export async function signIn(gateway, name: string) {
  const { status, body } = await gateway.admin('POST', `/people/${name}/tokens`);
  expect(status).toBe(201);
  return { id: body.id, ...holding(gateway, body.token) };
}

let notes = 0;

/** Arguments that no other test uses. */
export const newRefund = (amount = 9000) => ({ body: { amount, note: `refund ${notes++}` } });

/** Makes a call that must be held. */
export async function hold(gateway, key: string, args = newRefund()) {
  const { body } = await gateway.call(key, 'shop.createRefund', args);
  expect(body).toMatchObject({ error: { code: 'approval_required' }, receipt: { outcome: 'held' } });
  return {
    id: body.error.approvalId,
    receiptId: body.receipt.id,
    error: body.error,
    args,
    again: async (headers?) => (await gateway.call(key, 'shop.createRefund', args, headers)).body,
  };
}
