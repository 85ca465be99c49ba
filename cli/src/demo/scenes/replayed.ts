import type { Scene } from '../stage.js';
import { SMALL_REFUND } from './allowed.js';

export const replayed: Scene = {
  title: 'Replayed: the agent repeats its first call, as it would after a lost answer',
  async play(stage) {
    const { writes } = stage.shop;
    const first = stage.calls.find(({ idempotencyKey }) => idempotencyKey === SMALL_REFUND.idempotencyKey);
    const { result, receipt } = await stage.call(SMALL_REFUND);
    stage.check(
      'it got the first result and receipt',
      [result, receipt.id],
      [first?.result, first?.receipt.id],
    );
    stage.check('the shop got no second request', stage.shop.writes, writes);
  },
};
