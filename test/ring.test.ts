import { Gateway, Vendor } from '#libs/testkit';
import { shopFiles } from './support/shop.js';

test('a call goes round the ring, and its receipt is in the ledger', async () => {
  const vendor = await Vendor.start();
  const files = { ...shopFiles(vendor.url), 'policies/shop.cedar': 'permit (principal, action, resource);' };
  const gateway = await Gateway.start({ files, env: { SHOP_TOKEN: 'token' } });
  try {
    const { key } = await gateway.createKey('support');
    const { body } = await gateway.call(key, 'shop.getOrder', { path: { id: 'o1' } });
    expect(body.result.url).toBe('/orders/o1');
    expect(await gateway.entries()).toContainEqual(
      expect.objectContaining({ receiptId: body.receipt.id, outcome: 'succeeded' }),
    );
  } finally {
    await gateway.stop();
    await vendor.stop();
  }
});
