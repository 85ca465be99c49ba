import { newId } from '#libs/contracts';
import { ringsOf } from '#libs/store';
import { eventually, Gateway, testLink, Vendor } from '#libs/testkit';
import { ORDER } from './support/fleet.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

test('a call that keeps failing is dead-lettered with a receipt, and holds up no other', async () => {
  const vendor = await Vendor.start();
  const gateway = await Gateway.start({
    files: shopFiles(vendor.url),
    env: { SHOP_TOKEN, COUNTERFOIL_LEASE_MS: '400' },
  });
  const link = await testLink({ prefix: gateway.prefix });
  try {
    const { id: keyId, key } = await gateway.createKey('support');
    const receiptId = newId('rcpt');
    const call = {
      v: 1,
      kind: 'tool_call',
      receiptId,
      requestId: 'r',
      workspace: 'acme',
      agent: 'support',
      keyId,
      keyEnv: 'prod',
      tool: 'shop.getOrder',
      replyTo: newId('rep'),
      receivedAt: Date.now(),
    };
    await ringsOf(link)(0).enqueue(
      { ...call, arguments: '{cut short' },
      { timeoutMs: 60_000, backlogBytesMax: 1e6 },
    );
    expect((await gateway.call(key, 'shop.getOrder', ORDER)).status).toBe(200);

    await eventually(async () =>
      expect((await gateway.admin('GET', `/receipts/${receiptId}`)).body).toMatchObject({
        outcome: 'not_sent',
        errorCode: 'internal',
      }),
    );
    await eventually(async () =>
      expect(
        JSON.stringify(await link.run((redis) => redis.xrange(link.keys.stream(0, 'dead'), '-', '+'))),
      ).toContain(receiptId),
    );
    expect(vendor.seen).toHaveLength(1);
  } finally {
    link.close();
    await Promise.all([gateway.stop(), vendor.stop()]);
  }
});
