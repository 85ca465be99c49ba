import type { Receipt } from '#libs/contracts';
import type { Scene, Stage } from '../stage.js';

export const verified: Scene = {
  title: 'Verified: the gateway reads that refund back from the shop',
  async play(stage) {
    const { verification, trust } = await settled(stage, stage.calls[0]?.receipt.id ?? '');
    stage.check('the refund really happened', [verification, trust], ['verified', 'gateway_observed']);
  },
};

export const contradicted: Scene = {
  title: 'Contradicted: the shop answers 200 without doing the work',
  async play(stage) {
    const refunds = stage.shop.refunds.length;
    stage.shop.losesNextRefund = true;
    const { receipt } = await stage.call({
      tool: 'shop.createRefund',
      args: { body: { order_id: 'ord_1003', amount: 900 } },
    });
    const { outcome, verification } = await settled(stage, receipt.id);
    stage.check('the shop made no refund', stage.shop.refunds.length, refunds);
    stage.check(
      'a log would say "succeeded", and the receipt says "contradicted"',
      [outcome, verification],
      ['succeeded', 'contradicted'],
    );
  },
};

async function settled(stage: Stage, id: string): Promise<Receipt> {
  const receipt = await stage.agent.settledReceipt(id);
  for (const { source, via, vendorStatus, finding, condition } of receipt.evidence)
    stage.say(
      'evidence',
      `${source} by ${via ?? 'the call'}, answered ${vendorStatus ?? ''}, ${finding}:\n${condition}`,
    );
  stage.say('receipt', `${id} ${receipt.outcome}, ${receipt.verification}, ${receipt.trust}`);
  return receipt;
}
