import assert from 'node:assert/strict';
import type { Scene } from '../stage.js';

export const signed: Scene = {
  title: "Signed: a refund through the Stripe pack, verified on Stripe's own word",
  async play(stage) {
    const { stripe, agent } = stage;
    const { receipt } = await stage.call({
      tool: 'stripe.createRefund',
      args: { body: { payment_intent: 'pi_1004', amount: 2500 } },
    });
    const refund = stripe.refunds.get(receipt.id);
    stage.check(
      "Stripe got the receipt's id as the idempotency key, and its 200 proves nothing yet",
      [refund?.amount, receipt.verification],
      [2500, 'pending'],
    );
    assert(refund);

    const url = `${agent.url}/v1/webhooks/${(await stage.receipt(receipt.id)).workspace}/stripe`;
    stage.check('a forged event is refused', await stripe.announce(url, refund, 'whsec_forged'), 401);
    stage.say('webhook', `refund.updated, signed by Stripe, answered ${await stripe.announce(url, refund)}`);
    const { outcome, verification, trust } = await agent.settledReceipt(receipt.id);
    refund.status = 'succeeded';
    stage.say('receipt', `${receipt.id} ${outcome}, ${verification}, ${trust}`);
    stage.check('the signed event verified it', [verification, trust], ['verified', 'vendor_signed']);
  },
};
