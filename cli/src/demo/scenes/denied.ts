import type { Scene } from '../stage.js';

const POLICY = 'no-refund-over-500-usd';

export const denied: Scene = {
  title: 'Denied: the agent tries to refund $899',
  async play(stage) {
    const { writes } = stage.shop;
    const { receipt } = await stage.call({
      tool: 'shop.createRefund',
      args: { body: { order_id: 'ord_1002', amount: 89_900 } },
    });
    const { outcome, policies } = await stage.receipt(receipt.id);
    stage.check(`policy ${POLICY} denied it`, [outcome, policies], ['denied', [POLICY]]);
    stage.check('the shop got no request', stage.shop.writes, writes);
  },
};
