import fc from 'fast-check';
import { checkpointOf, leafHash, signCheckpoint } from '#libs/ledger';
import { databases } from '#libs/testkit';
import { ledgersIn, linesOf, signerOf, verdictOn } from './support/ledger.js';
import { treeHash } from './support/rfc9162.js';

const SIZE = 9;
const open = ledgersIn(databases[0]);
const check = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 8785, numRuns: 300 });
const positions = [...Array(SIZE).keys()];
let ledger, lines, leaves, vkey, origin, early, latest;

beforeEach(async () => {
  ledger = open();
  ({ checkpoint: early } = await ledger.grow(5));
  ({ checkpoint: latest, vkey } = await ledger.grow(SIZE - 5));
  [lines, leaves, { origin }] = [linesOf(await ledger.export()), await ledger.leaves(), checkpointOf(latest)];
});

const faultIn = async (file, earlier) => (await verdictOn(file, vkey, earlier)).fault;

/** What someone who holds a signing key could write. */
function signed(some, keyByte = 1) {
  const checkpoint = signCheckpoint(signerOf(keyByte), origin, { size: some.length, root: treeHash(some) });
  return [...some.map((leaf) => JSON.stringify({ leaf })), JSON.stringify({ checkpoint })];
}

function relinked(some) {
  return some.reduce((done, leaf, position) => {
    const entry = JSON.parse(leaf);
    const previous = position ? leafHash(done.at(-1)).toString('base64') : undefined;
    return [...done, JSON.stringify({ ...entry, log: { ...entry.log, position, previous } })];
  }, []);
}

test('an export verifies, with a BOM and CRLF too', async () => {
  expect(await verdictOn(lines, vkey, [early, latest])).toMatchObject({ origin, size: SIZE, vkey });
  expect(await verdictOn(`\uFEFF${lines.join('\r\n')}\r\n`, vkey)).toMatchObject({ size: SIZE });
});

test('so do an empty ledger, and a log of leaves with no stamp', async () => {
  const empty = open();
  const head = await empty.grow(0);
  expect(await verdictOn(await empty.export(), head.vkey, [head.checkpoint])).toMatchObject({ size: 0 });
  expect(await verdictOn(signed(['{"a":1}', '{"b":2}']), vkey)).toMatchObject({ size: 2 });
});

test('any changed byte fails, and the fault is put on its line or the one before', () => {
  const bytes = Buffer.from(lines.join('\n'));
  return check(fc.nat(bytes.length - 1), fc.integer({ min: 1, max: 255 }), async (at, mask) => {
    const fault = await faultIn(Buffer.from(bytes).fill(bytes[at] ^ mask, at, at + 1));
    const line = bytes.toString('utf8', 0, at).split('\n').length;
    expect(fault).toMatch(new RegExp(`^line (${line}|${line - 1}): `));
  });
});

test('an edited entry is named', async () => {
  for (const at of positions) {
    const edited = lines.with(at, lines[at].replace('succeeded', 'failed'));
    expect(await faultIn(edited)).toMatch(`line ${at + 1}: entry ${at} was edited`);
  }
});

test('a removed, moved or repeated entry is named', async () => {
  for (const at of positions.slice(0, -1)) {
    const named = `line ${at + 1}: entry ${at} was removed or moved: entry ${at + 1} is in its place`;
    expect(await faultIn(lines.toSpliced(at, 1))).toBe(named);
    expect(await faultIn(lines.toSpliced(at, 2, lines[at + 1], lines[at]))).toBe(named);
    expect(await faultIn(lines.toSpliced(at, 0, lines[at]))).toMatch(`line ${at + 2}: `);
  }
  expect(await faultIn(lines.toSpliced(SIZE - 1, 1))).toMatch(
    'entries were removed: the checkpoint covers 9, and the file holds 8',
  );
});

test('mending the stamps after an edit does not help without the key', async () => {
  const forged = relinked(leaves.with(2, leaves[2].replace('succeeded', 'failed')));
  expect(await faultIn([...signed(forged).slice(0, -1), lines.at(-1)])).toMatch(
    "do not give the checkpoint's root",
  );
  expect(await faultIn(signed(forged, 2))).toMatch('is not signed by the given key');
});

test('nothing may be missing from the end, or follow it', async () => {
  expect(await faultIn('')).toBe('the file ends after 0 entries, with no checkpoint');
  expect(await faultIn(lines.slice(0, -1))).toBe('the file ends after 9 entries, with no checkpoint');
  expect(await faultIn([...lines, lines[0]])).toMatch('line 11: it comes after the checkpoint');
  expect(await faultIn(lines.toSpliced(3, 0, '{"note":1}'))).toMatch('line 4: it is neither');
});

describe('against whoever holds the key', () => {
  test('only an earlier checkpoint exposes a cut tail', async () => {
    const cut = signed(leaves.slice(0, 7));
    expect(await faultIn(cut, [early])).toBeUndefined();
    expect(await faultIn(cut, [early, latest])).toMatch(/the tail was cut.* after 7 entries.* covers 9/);
  });

  test('only an earlier checkpoint exposes a fork', async () => {
    const fork = signed(relinked(leaves.with(6, leaves[6].replace('succeeded', 'failed'))));
    expect(await faultIn(fork, [early])).toBeUndefined();
    expect(await faultIn(fork, [early, latest])).toMatch('the ledger has forked: its first 9 entries');
  });

  test('a backdated entry is refused', async () => {
    const backdated = signed(relinked(leaves.with(4, leaves[4].replace('"at":"2027', '"at":"2026'))));
    expect(await faultIn(backdated)).toMatch('line 5: entry 4 was edited or backdated');
  });
});

test("an earlier checkpoint counts only if it is this ledger's", async () => {
  expect(await faultIn(lines, [(await open().grow(1)).checkpoint])).toMatch('is of another ledger');
  const unsigned = JSON.parse(signed(leaves.slice(0, 3), 2).at(-1)).checkpoint;
  expect(await faultIn(lines, [unsigned])).toMatch('is not signed by a key of this ledger');
});

describe('after a rotation', () => {
  beforeEach(async () => {
    ledger.signWith([1, 2]);
    await ledger.writer.rotateKey(ledger.workspace, 'admin');
    leaves = await ledger.leaves();
  });

  test('the old key can no longer sign', async () => {
    expect(await faultIn(signed(leaves, 2))).toBeUndefined();
    expect(await faultIn(signed(leaves, 1))).toMatch('not signed by the key that the ledger last rotated to');
  });

  test("the new key cannot rewrite what came before, nor a stranger's take its place", async () => {
    const rewritten = relinked(leaves.with(0, leaves[0].replace('succeeded', 'failed')));
    expect(await faultIn(signed(rewritten, 2))).toMatch('the old key did not sign the handover in entry 9');
    const stolen = leaves.with(
      SIZE,
      leaves[SIZE].replaceAll(signerOf(2).vkey(origin), signerOf(3).vkey(origin)),
    );
    expect(await faultIn(signed(stolen, 3))).toMatch('the old key did not sign the handover in entry 9');
  });
});
