import { newId } from '#libs/contracts';
import { ringsOf } from '#libs/store';
import { eventually, Gateway, runCli, testLink, Vendor } from '#libs/testkit';
import { ORDER } from './support/fleet.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

test('a call that keeps failing is dead-lettered with a receipt, holds up no other, and can be inspected', async () => {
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
    expect(vendor.seen).toHaveLength(1);

    const env = { COUNTERFOIL_ADMIN_URL: gateway.adminUrl, COUNTERFOIL_ADMIN_TOKEN: gateway.adminToken };
    const letters = (...args) => runCli(['dead-letters', ...args], { env });
    let letter;
    await eventually(async () => {
      [letter] = JSON.parse((await letters('list', '--json')).stdout).deadLetters;
      expect(letter).toMatchObject({ stream: 'calls', workspace: 'acme', tool: 'shop.getOrder', receiptId });
    });
    expect(gateway.logs).toContain(`"entryId":"${letter.entryId}","attempt":5`);
    expect((await letters('list')).stdout).toMatch(new RegExp(`^${letter.id} .* ${receiptId}$`, 'm'));
    expect((await letters('show', letter.id)).stdout).toContain('{cut short');
    expect((await runCli(['doctor'], { env })).stdout).toMatch(/^warn +dead letters +1 message given up/m);

    const asAgent = { headers: { authorization: `Bearer ${key}` } };
    for (const path of ['doctor', 'dead-letters', `dead-letters/${letter.id}`])
      expect((await fetch(`${gateway.adminUrl}/admin/v1/${path}`, asAgent)).status).toBe(401);

    expect(await letters('drop', letter.id)).toMatchObject({ code: 0, stdout: `Dropped ${letter.id}.\n` });
    expect(await letters('show', letter.id)).toMatchObject({
      code: 1,
      stderr: 'counterfoil: There is no dead letter with that id.\n',
    });
  } finally {
    link.close();
    await Promise.all([gateway.stop(), vendor.stop()]);
  }
});
