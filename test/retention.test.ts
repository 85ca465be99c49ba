import { readFile } from 'node:fs/promises';
import { databases, eventually, Gateway } from '#libs/testkit';
import { DAY_MS, keyOf, TestLedger, verdictOn } from './support/ledger.js';
import { SHOP_TOKEN, shopFiles } from './support/shop.js';

test('the gateway erases arguments past retention, down to the bytes of the file', async () => {
  const url = await databases[0].create();
  const ledger = new TestLedger(url);
  const calls = [];
  for (const days of [31, 29]) {
    ledger.now = Date.now() - days * DAY_MS;
    const id = await ledger.call({ arguments: JSON.stringify({ note: 'long '.repeat(5000) }) });
    calls.push({ id, sample: (await ledger.reader.sealedArguments('acme', id)).subarray(9000, 9016) });
  }
  const { vkey, checkpoint } = await ledger.head();
  await ledger.database.close();
  const inFile = async () => {
    const bytes = await readFile(url.slice('sqlite:'.length));
    return calls.map(({ sample }) => bytes.includes(sample));
  };
  expect(await inFile()).toEqual([true, true]);

  const keys = { COUNTERFOIL_SIGNING_KEY: keyOf(1), COUNTERFOIL_STORAGE_KEY: keyOf(9) };
  const env = { ...keys, SHOP_TOKEN, DATABASE_URL: url, COUNTERFOIL_RETENTION_DAYS: '30' };
  const gateway = await Gateway.start({ files: shopFiles('http://127.0.0.1:9000'), env });
  try {
    const statusOf = async ({ id }) => (await gateway.admin('GET', `/receipts/${id}/arguments`)).status;
    await eventually(async () => expect(await Promise.all(calls.map(statusOf))).toEqual([404, 200]));
    expect(await gateway.entries()).toContainEqual(
      expect.objectContaining({ kind: 'expiry', below: 1, keptDays: 30 }),
    );
    const { text } = await gateway.admin('GET', '/ledger/export');
    expect(await verdictOn(text, vkey, [checkpoint])).toMatchObject({ vkey });
  } finally {
    await gateway.stop();
  }
  expect(await inFile()).toEqual([false, true]);
});
