import type { ApprovalView } from '#libs/contracts';
import { AdminClient } from '../../admin-client.js';
import type { ToolCall } from '../agent.js';
import type { Scene } from '../stage.js';

const APPROVER = 'finance-lead';
const REASON = 'The boiler arrived cracked';

const refundOf = (amount: number): ToolCall => ({
  tool: 'shop.createRefund',
  args: { body: { order_id: 'ord_1002', amount } },
});

export const approved: Scene = {
  title: 'Approved: a refund of $480 waits for finance',
  async play(stage) {
    const { admin, shop } = stage;
    const { writes } = shop;
    const held = await stage.call(refundOf(48_000));
    stage.check(
      'it is held, and the shop got no request',
      [held.receipt.outcome, shop.writes],
      ['held', writes],
    );

    const { token } = await admin.send<{ token: string }>('POST', ['people', APPROVER, 'tokens']);
    const { workspace } = await stage.receipt(held.receipt.id);
    const path = ['approvals', String(held.error?.approvalId), 'approve'];
    stage.say('approve', `${APPROVER}, with a personal token: "${REASON}"`);
    await new AdminClient(admin.url, token).within(workspace).send('POST', path, { reason: REASON });

    const { result, receipt } = await stage.call(refundOf(48_000));
    stage.check('the same call now ran, once', [shop.refunds.at(-1), shop.writes], [result, writes + 1]);
    const { state, spentBy, decisions } = await admin.get<ApprovalView>(path.slice(0, 2));
    stage.check(
      `the approval is spent, and names ${APPROVER} and the reason`,
      [state, spentBy, decisions.map(({ person, reason }) => [person, reason])],
      ['spent', receipt.id, [[APPROVER, REASON]]],
    );
  },
};

export const limited: Scene = {
  title: "Limited: $290 needs no approval, but would pass the day's total of $750",
  async play(stage) {
    const { writes } = stage.shop;
    const { error } = await stage.call(refundOf(29_000));
    stage.check('the daily total refused it', error?.code, 'limit_exceeded');
    stage.check('the shop got no request', stage.shop.writes, writes);
  },
};
