import { createHash, createPublicKey, verify } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { databases } from '#libs/testkit';
import { DAY_MS, linesOf, signerOf, START, TestLedger, verdictOn } from '../../../test/support/ledger.js';
import { treeHash } from '../../../test/support/rfc9162.js';
import { Database } from './database.js';
import { MIGRATIONS } from './migrations.js';

// The files in fixtures/ledger are the first format. They are never written again: if a test here
// fails, the change has broken ledgers that people hold, and needs a migration or a new format.

const pinned = (name) => readFileSync(`fixtures/ledger/${name}`, 'utf8');
const rows = JSON.parse(pinned('rows.json'), (_, value) =>
  value?.base64 ? Buffer.from(value.base64, 'base64') : value,
);
const [{ origin, vkey, checkpoint }] = rows.ledger_heads;
const firstKey = signerOf(1).vkey(origin);

test('the export can be checked from the standards alone', () => {
  const leaves = linesOf(pinned('export.jsonl')).map((line) => JSON.parse(line));
  const [text, signatureLine] = leaves.pop().checkpoint.split('\n\n');
  expect(text).toBe(`${origin}\n7\n${treeHash(leaves.map(({ leaf }) => leaf)).toString('base64')}`);

  const [, name, keyId, encodedKey] = /^([^+]+)\+(\w{8})\+(.+)$/.exec(vkey);
  const key = Buffer.from(encodedKey, 'base64');
  expect([name, key[0]]).toEqual([origin, 1]);
  expect(createHash('sha256').update(`${name}\n`).update(key).digest('hex').slice(0, 8)).toBe(keyId);
  const [dash, signer, encodedStamp] = signatureLine.trimEnd().split(' ');
  const stamp = Buffer.from(encodedStamp, 'base64');
  expect([dash, signer, stamp.toString('hex', 0, 4)]).toEqual(['\u2014', origin, keyId]);
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: key.toString('base64url', 1) };
  expect(
    verify(null, Buffer.from(`${text}\n`), createPublicKey({ key: jwk, format: 'jwk' }), stamp.subarray(4)),
  ).toBe(true);
});

test('the export and the bundle still verify', async () => {
  expect(await verdictOn(pinned('export.jsonl'), firstKey)).toMatchObject({ size: 7, rotations: 1, vkey });
  expect(await verdictOn(pinned('bundle.jsonl'), firstKey)).toMatchObject({ size: 7, calls: 3 });
});

describe.each(databases)('rows of the first schema on $name', ({ create }) => {
  let ledger;

  beforeAll(async () => {
    const url = await create();
    const later = MIGRATIONS.splice(1);
    const old = Database.open(url);
    for (const [table, values] of Object.entries(rows))
      await old.run((db) => db.insertInto(table).values(values).execute());
    await old.close();
    MIGRATIONS.push(...later);
    ledger = new TestLedger(url);
  });
  afterAll(() => ledger.database.close());

  it('migrate, and give the same export, bundle, arguments and result', async () => {
    expect(await ledger.export()).toBe(pinned('export.jsonl'));
    expect(await verdictOn(await ledger.bundle(), firstKey)).toEqual(
      await verdictOn(pinned('bundle.jsonl'), firstKey),
    );
    const [{ id: receiptId }] = await ledger.reader.receipts('acme', { vendorId: 're_1', limit: 1 });
    expect((await ledger.argumentsOf(receiptId)).arguments).toBe('{"body":{"amount":1200,"note":"café"}}');
    const result = ledger.strongbox.open(
      'result',
      { workspace: 'acme', receiptId },
      await ledger.reader.sealedResult('acme', receiptId),
    );
    expect(JSON.parse(result)).toEqual({ result: { encoding: 'json', body: '{"id":"re_1"}' } });
  });

  it('take a new entry in RFC 8785 form, which extends the old checkpoint', async () => {
    ledger.signWith([2]);
    ledger.now = START + 2 * DAY_MS;
    await ledger.writer.append('acme', [
      { entry: { workspace: 'acme', entryId: 'é\n', amount: 1e21, gone: undefined } },
    ]);
    const previous = treeHash([rows.ledger_entries.at(-1).leaf]).toString('base64');
    expect((await ledger.leaves()).at(-1)).toBe(
      `{"amount":1e+21,"entryId":"é\\n","log":{"at":"2027-01-03T00:00:00.000Z","position":7,"previous":"${previous}"},"workspace":"acme"}`,
    );
    expect(await verdictOn(await ledger.export(), firstKey, [checkpoint])).toMatchObject({ size: 8 });
  });
});
