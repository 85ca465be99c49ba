import type { ToolCall } from '../agent.js';
import type { Scene } from '../stage.js';

export const SMALL_REFUND = {
  tool: 'shop.createRefund',
  args: { body: { order_id: 'ord_1001', amount: 1200 } },
  idempotencyKey: 'chipped-lid',
} satisfies ToolCall;

export const allowed: Scene = {
  title: 'Allowed: the agent refunds $12 of a teapot',
  async play(stage) {
    const { result, receipt } = await stage.call(SMALL_REFUND);
    stage.check('the call succeeded', receipt.outcome, 'succeeded');
    stage.check('the shop has made exactly that refund', stage.shop.refunds, [result]);
  },
};
