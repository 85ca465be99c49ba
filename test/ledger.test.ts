import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { receiptsCsv } from '#libs/admin';
import { checkpointOf } from '#libs/ledger';
import { additionOf } from '#libs/recording';
import { databases } from '#libs/testkit';
import { DAY_MS, joined, keyOf, ledgersIn, linesOf, START, TestLedger, verdictOn } from './support/ledger.js';
import { path, subproof, treeHash } from './support/rfc9162.js';

const base64 = (hashes) => hashes.map((hash) => hash.toString('base64'));

// Built code, in a process of its own: within one process, SQLite's writers share a connection.
const WRITER = `
import { Signer } from '#libs/ledger';
import { Database, LedgerWriter } from '#libs/sql';
const [url, key, name] = process.argv.slice(1);
const database = Database.open(url);
const writer = new LedgerWriter(database, { signers: [new Signer(key)] });
const additionOf = (entryId) => ({ entry: { format: 1, kind: 'note', workspace: 'acme', entryId } });
for (let round = 0; round < 25; round++) {
  const { head } = await writer.append('acme', [additionOf(name + round), additionOf('shared' + round)]);
  console.log(JSON.stringify(head.checkpoint));
}
await database.close();`;

describe.each(databases)('the ledger on $name', (database) => {
  const open = ledgersIn(database);

  it('holds each entry once, in order of first delivery, however they are batched and repeated', () => {
    const batches = fc.array(fc.array(fc.nat(11), { maxLength: 8 }), { minLength: 1, maxLength: 6 });
    return fc.assert(
      fc.asyncProperty(batches, async (deliveries) => {
        const ledger = open();
        const change = {
          v: 1,
          kind: 'change',
          workspace: ledger.workspace,
          by: 'admin',
          at: START,
          change: {},
        };
        const messages = Array.from({ length: 12 }, (_, at) =>
          at % 3 ? ledger.outcome() : { ...change, changeId: `chg${at}` },
        );
        const heads = [];
        for (const batch of deliveries)
          heads.push((await ledger.append(...batch.map((at) => messages[at]))).head);
        const leaves = await ledger.leaves();
        expect(leaves.map((leaf) => JSON.parse(leaf).entryId)).toEqual(
          [...new Set(deliveries.flat())].map(
            (at) => messages[at].changeId ?? `${messages[at].receiptId}:outcome`,
          ),
        );
        for (const { size, checkpoint } of heads)
          expect(checkpointOf(checkpoint)).toMatchObject({ size, root: treeHash(leaves.slice(0, size)) });
      }),
      { seed: 6962, numRuns: 15 },
    );
  });

  it('never forks when processes race to migrate, begin and append', async () => {
    const url = await database.create();
    const runs = await Promise.all(
      ['a', 'b', 'c'].map((name) =>
        promisify(execFile)(process.execPath, ['--input-type=module', '-e', WRITER, url, keyOf(1), name]),
      ),
    );
    const checkpoints = runs.flatMap(({ stdout }) =>
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    );
    const ledger = new TestLedger(url);
    try {
      expect(checkpoints).toHaveLength(75);
      expect(await verdictOn(await ledger.export(), (await ledger.head()).vkey, checkpoints)).toMatchObject({
        size: 100,
      });
    } finally {
      await ledger.database.close();
    }
  });

  it("serves the RFC's proofs for every earlier size", async () => {
    const ledger = open();
    for (const count of [1, 6, 9, 21]) await ledger.grow(count);
    const { proofs } = ledger.tables;
    const all = await ledger.leaves();
    for (let size = 1; size <= all.length; size++) {
      const leaves = all.slice(0, size);
      expect(await proofs.inclusion(ledger.workspace, [...leaves.keys()], size)).toEqual(
        leaves.map((leaf, position) => ({ position, leaf, proof: base64(path(position, leaves)) })),
      );
      expect(await proofs.consistency(ledger.workspace, size, all.length)).toEqual(
        base64(subproof(size, all)),
      );
    }
  });

  it('exports across pages, and keeps workspaces apart', async () => {
    const [ledger, other] = [open(), open()];
    const id = await other.call();
    for (let batch = 0; batch < 5; batch++) await ledger.grow(201);
    const { vkey } = await ledger.head();
    expect(await verdictOn(await ledger.export(), vkey)).toMatchObject({ size: 1005 });
    const rows = linesOf(await joined(receiptsCsv(ledger.reader, ledger.workspace, { to: START + 1 })));
    expect([rows.length, new Set(rows).size]).toEqual([1006, 1006]);
    expect((await verdictOn(await other.export(), vkey)).fault).toMatch(/not signed by the given key/);
    expect(await ledger.reader.receipt(ledger.workspace, id)).toBeUndefined();
  });

  it('keeps nothing of a batch that fails', async () => {
    const ledger = open();
    const before = await ledger.grow(2);
    const [good, bad] = [ledger.outcome(), ledger.outcome()].map((each) =>
      additionOf(each, ledger.strongbox),
    );
    ledger.signWith([2]);
    await expect(ledger.writer.append(ledger.workspace, [good, bad])).rejects.toThrow(
      /not among the signing keys/,
    );
    expect(await ledger.head()).toEqual(before);
    expect(await ledger.argumentsOf(good.entry.receiptId)).toBeNull();
  });

  it('refuses to update or delete an entry', async () => {
    const ledger = open();
    await ledger.grow(1);
    for (const edit of [
      (db) => db.updateTable('ledger_entries').set({ leaf: '' }),
      (db) => db.deleteFrom('ledger_entries'),
    ])
      await expect(ledger.database.run((db) => edit(db).execute())).rejects.toMatchObject({
        message: expect.stringMatching(/append-only/),
      });
  });

  it('takes any text as the name of a tool', async () => {
    const ledger = open();
    const long = fc.sample(fc.string({ unit: 'binary', minLength: 5000, maxLength: 5000 }), {
      seed: 1,
      numRuns: 1,
    })[0];
    for (const tool of ["'; drop table receipts; --", 'nul\0', 'half \ud800', long]) {
      const id = await ledger.call({ tool, ending: { vendorRequestId: tool } });
      const found = await ledger.reader.receipts(ledger.workspace, { tool, vendorId: tool, limit: 5 });
      expect(found).toMatchObject([{ id, tool: tool.toWellFormed() }]);
    }
    expect(await verdictOn(await ledger.export(), (await ledger.head()).vkey)).toMatchObject({ size: 4 });
  });

  it("does not let an entry's time go back with the clock", async () => {
    const ledger = open();
    for (const days of [2, 1, 3]) {
      ledger.now = START + days * DAY_MS;
      await ledger.grow(1);
    }
    const days = (await ledger.leaves()).map((leaf) => JSON.parse(leaf).log.at.slice(0, 10));
    expect(days).toEqual(['2027-01-03', '2027-01-03', '2027-01-04']);
  });

  describe('search', () => {
    const pick = (...values) => fc.constantFrom(...values);
    const fields = {
      agent: pick('a', 'b'),
      tool: pick('shop.x', 'shop.y'),
      outcome: pick('succeeded', 'denied'),
      vendorId: pick('r1', 'r2'),
    };
    const times = fc.integer({ min: START, max: START + 5 });

    it('pages through exactly the matches, newest first, where many share a millisecond', async () => {
      const ledger = open();
      const calls = fc.sample(fc.record({ ...fields, receivedAt: times }), { seed: 3, numRuns: 40 });
      const messages = calls.map(({ outcome, vendorId, ...call }) =>
        ledger.outcome({ ...call, ending: { outcome, vendorRequestId: vendorId } }),
      );
      await ledger.append(...messages);
      const newestFirst = calls
        .map((call, at) => ({ ...call, id: messages[at].receiptId }))
        .sort((a, b) => a.receivedAt - b.receivedAt)
        .reverse();
      const filters = fc.record({ ...fields, from: times, to: times }, { requiredKeys: [] });
      await fc.assert(
        fc.asyncProperty(filters, fc.integer({ min: 2, max: 7 }), async (filter, limit) => {
          const { from = 0, to = Infinity, ...equal } = filter;
          const found = [];
          for (let page; !page || page.length === limit; found.push(...page))
            page = await ledger.reader.receipts(ledger.workspace, {
              ...filter,
              limit,
              before: found.at(-1)?.positions[0],
            });
          const wanted = newestFirst.filter(
            (call) =>
              call.receivedAt >= from &&
              call.receivedAt < to &&
              Object.keys(equal).every((key) => call[key] === equal[key]),
          );
          expect(found.map(({ id }) => id)).toEqual(wanted.map(({ id }) => id));
        }),
        { seed: 3, numRuns: 60 },
      );
    });

    it("follows a receipt as evidence arrives, under each of the vendor's ids", async () => {
      const ledger = open();
      const result = { encoding: 'json', body: '{"id":"re_1"}' };
      const id = await ledger.call({ ending: { result, vendorRequestId: 'req_1' } });
      await ledger.call();
      const search = async (filter) =>
        (await ledger.reader.receipts(ledger.workspace, { ...filter, limit: 9 })).map((each) => each.id);
      expect(await search({ verification: 'contradicted' })).toEqual([]);
      await ledger.note(id, 'evidence', {
        source: 'webhook',
        finding: 'contradicts',
        trust: 'vendor_signed',
        vendorId: 'evt_1',
      });
      expect(await search({ verification: 'contradicted' })).toEqual([id]);
      for (const vendorId of ['req_1', 're_1', 'evt_1']) expect(await search({ vendorId })).toEqual([id]);
    });
  });

  describe('erasure', () => {
    const kept = async (ledger, id) => [
      (await ledger.argumentsOf(id)) !== null,
      (await ledger.reader.sealedResult(ledger.workspace, id)) !== undefined,
    ];

    it("takes one call's arguments and result, and leaves every proof as it was", async () => {
      const ledger = open();
      const [id, other] = [await ledger.call(), await ledger.call()];
      const { checkpoint, vkey } = await ledger.head();
      const proofs = () => ledger.tables.proofs.inclusion(ledger.workspace, [0, 1], 2);
      const before = await proofs();
      await ledger.note(id, 'erasure', { by: 'admin' });
      expect([await kept(ledger, id), await kept(ledger, other)]).toEqual([
        [false, false],
        [true, true],
      ]);
      expect(await proofs()).toEqual(before);
      expect(await verdictOn(await ledger.export(), vkey, [checkpoint])).toMatchObject({ size: 3 });
    });

    it('is not undone by an outcome that was still on its way', async () => {
      const ledger = open();
      const outcome = ledger.outcome();
      await ledger.append({ ...outcome, kind: 'intent' });
      await ledger.note(outcome.receiptId, 'erasure', { by: 'admin' });
      await ledger.append(outcome);
      expect(await kept(ledger, outcome.receiptId)).toEqual([false, false]);
    });

    it('by retention takes only what is old enough, in batches, and records each batch once', async () => {
      const ledger = open();
      const first = await ledger.call();
      for (let batch = 0; batch < 4; batch++) await ledger.grow(250);
      const last = await ledger.call();
      ledger.now += DAY_MS;
      const young = await ledger.call();
      const expire = () => ledger.writer.expire(ledger.workspace, 30);
      ledger.now = START + 30 * DAY_MS;
      expect(await expire()).toBe(0);
      ledger.now += 1;
      expect([await expire(), await expire(), await expire()]).toEqual([1000, 2, 0]);
      expect(await Promise.all([first, last, young].map((id) => kept(ledger, id)))).toEqual([
        [false, false],
        [false, false],
        [true, true],
      ]);
      expect((await ledger.leaves()).slice(1003).map((leaf) => JSON.parse(leaf))).toMatchObject([
        { kind: 'expiry', below: 1000, keptDays: 30 },
        { kind: 'expiry', below: 1002 },
      ]);
    });
  });

  describe('key rotation', () => {
    const rotate = (ledger, lost) => ledger.writer.rotateKey(ledger.workspace, 'admin', lost);

    it('lets any key of the line verify the ledger, with every old checkpoint still valid', async () => {
      const ledger = open();
      const heads = [await ledger.grow(3)];
      const oldExport = await ledger.export();
      for (const key of [2, 3]) {
        ledger.signWith([key - 1, key]);
        expect((await ledger.grow(1)).vkey).toBe(heads.at(-1).vkey);
        expect(await rotate(ledger)).toMatchObject({ kind: 'rotated', handedOver: true });
        ledger.signWith([key]);
        heads.push(await ledger.grow(2));
      }
      expect(new Set(heads.map(({ vkey }) => vkey)).size).toBe(3);
      const earlier = heads.map(({ checkpoint }) => checkpoint);
      for (const { vkey } of heads)
        expect(await verdictOn(await ledger.export(), vkey, earlier)).toMatchObject({
          rotations: 2,
          vkey: heads[2].vkey,
        });
      expect(await verdictOn(oldExport, heads[0].vkey)).toMatchObject({ size: 3 });
    });

    it('never goes back to a retired key', async () => {
      const ledger = open();
      await ledger.grow(1);
      expect(await rotate(ledger)).toEqual({ kind: 'no_new_key' });
      ledger.signWith([2, 1]);
      expect((await rotate(ledger)).kind).toBe('rotated');
      expect(await rotate(ledger)).toEqual({ kind: 'no_new_key' });
    });

    it('goes on without a lost key only when told to, and the old key then vouches for nothing new', async () => {
      const ledger = open();
      const old = await ledger.grow(2);
      ledger.signWith([2]);
      expect(await rotate(ledger)).toEqual({ kind: 'old_key_missing' });
      const { to, handedOver } = await rotate(ledger, true);
      expect(handedOver).toBe(false);
      expect((await verdictOn(await ledger.export(), old.vkey)).fault).toMatch(/no handover leads there/);
      expect(await verdictOn(await ledger.export(), to, [old.checkpoint])).toMatchObject({ size: 3 });
    });

    it('moves to a new origin after a restore, once, before it signs anything', async () => {
      const ledger = open();
      const old = await ledger.grow(2);
      ledger.signWith([1], 'jan-5');
      const heads = [await ledger.grow(1), await ledger.grow(1)];
      const origin = `${checkpointOf(old.checkpoint).origin}/jan-5`;
      expect(heads.map(({ checkpoint }) => checkpointOf(checkpoint).origin)).toEqual([origin, origin]);
      expect(await verdictOn(await ledger.export(), old.vkey, [old.checkpoint])).toMatchObject({
        origin,
        size: 5,
        rotations: 1,
      });
    });
  });
});
