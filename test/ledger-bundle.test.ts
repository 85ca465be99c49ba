import { newId } from '#libs/contracts';
import { databases } from '#libs/testkit';
import { formatFinding, formatVerdict } from '../cli/src/audit/report.js';
import { DAY_MS, ledgersIn, linesOf, START, verdictOn } from './support/ledger.js';

const day = (count) => new Date(START + count * DAY_MS).toISOString();
const PERIOD = { from: day(1), to: day(2) };
const EXACT = '{"body":{"ledger":4611686018427387905,"note":"\u202e\\u001b[2J"}}';

describe.each(databases)('a bundle from $name', (database) => {
  const open = ledgersIn(database);
  let ledger, ids, vkey, early, lines;

  // Day 0: a hold and its approval. Day 1, the period: the approved call, a new policy, two more. Day 2: late evidence.
  beforeEach(async () => {
    ledger = open();
    await ledger.apply('permit (principal, action, resource); // first');
    const link = { id: newId('apr'), heldReceiptId: newId('rcpt') };
    const decision = { approvals: [link] };
    const held = await ledger.call({ receiptId: link.heldReceiptId, decision, ending: { outcome: 'held' } });
    const approval = {
      approvalId: link.id,
      decision: 'approved',
      person: 'finance-lead',
      groups: ['finance'],
    };
    await ledger.note(held, 'approval', { ...approval, reason: 'goods came back', at: day(0) });
    const outside = await ledger.call();
    ({ checkpoint: early, vkey } = await ledger.head());
    ledger.now += DAY_MS;
    const approved = await ledger.call({ decision });
    await ledger.apply('forbid (principal, action, resource);\r\n// second\u001b[2J');
    ids = {
      held,
      outside,
      approved,
      exact: await ledger.call({ arguments: EXACT }),
      plain: await ledger.call(),
    };
    ledger.now += DAY_MS;
    await ledger.note(ids.exact, 'evidence', {
      source: 'readback',
      finding: 'contradicts',
      trust: 'gateway_observed',
    });
    await ledger.note(ids.exact, 'from_a_later_release', { detail: [1, 'two'] });
    await ledger.grow(2);
    lines = linesOf(await ledger.bundle(PERIOD, [4]));
  });

  const callIn = ({ findings }, id) => findings.find(({ receiptId }) => receiptId === id);
  const lineOf = (id) =>
    lines.findIndex((line) => JSON.parse(line).call?.[0].leaf.includes(`"receiptId":"${id}"`));
  const faultIn = async (file, earlier) => (await verdictOn(file, vkey, earlier)).fault;
  const changed = (at, change) => {
    const record = JSON.parse(lines[at]);
    change(record);
    return lines.with(at, JSON.stringify(record));
  };

  it('holds the period, and the policies, holds and later evidence that its calls rest on', async () => {
    const verdict = await verdictOn(lines, vkey, [early]);
    expect(verdict).toMatchObject({ period: { start: 4, end: 8 }, calls: 4, size: 12 });
    expect(verdict.findings.map((each) => each.receiptId ?? each.policies[0].text.slice(0, 6))).toEqual([
      'permit',
      ids.held,
      ids.approved,
      'forbid',
      ids.exact,
      ids.plain,
    ]);
    expect(callIn(verdict, ids.approved).approvals).toMatchObject([{ entry: { person: 'finance-lead' } }]);
    expect(callIn(verdict, ids.exact)).toMatchObject({
      arguments: EXACT,
      receipt: { verification: 'contradicted' },
    });
  });

  it('prints for a person, with nothing that a terminal would obey', async () => {
    const verdict = await verdictOn(lines, vkey);
    const text = [...verdict.findings.map(formatFinding), formatVerdict(verdict, 0)].join('\n');
    expect(text).toContain('  | forbid (principal, action, resource);\n  | // second');
    expect(text).toMatch(/approved by +finance-lead \(finance\) at \S+: goods came back/);
    expect(text).toContain('4611686018427387905');
    expect(text).toContain('from_a_later_release  detail=[1,"two"]');
    expect(text).toContain(`all 4 entries from ${day(1)} to ${day(2)}`);
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  });

  it('can be of everything, of an empty period, or of one call', async () => {
    const verdictOf = async (scope) => verdictOn(await ledger.bundle(scope), vkey);
    await ledger.grow(40);
    expect(await verdictOf({})).toMatchObject({ period: { start: 0, end: 52 }, calls: 47 });
    expect(await verdictOf({ from: day(0.2), to: day(0.4) })).toMatchObject({
      period: { start: 4, end: 4 },
      calls: 0,
    });
    expect(await verdictOf({ from: day(9) })).toMatchObject({ period: { start: 52, end: 52 }, calls: 0 });
    expect(await verdictOf({ receiptId: ids.approved })).toMatchObject({ calls: 2 });
    expect(await faultIn(linesOf(await ledger.bundle({ receiptId: ids.plain })).slice(0, -1))).toBe(
      `${ids.plain} was removed`,
    );
  });

  it('fails without any one of its lines', async () => {
    for (const at of lines.keys()) expect(await faultIn(lines.toSpliced(at, 1))).toBeDefined();
    expect(await faultIn(lines.toSpliced(lineOf(ids.plain), 1))).toBe(
      'entry 7 is in the period, and was removed',
    );
  });

  it('fails if any part of it was changed', async () => {
    const [exact, held] = [lineOf(ids.exact), lineOf(ids.held)];
    const shiftSalt = ({ stored }) => {
      stored.salt = Buffer.concat([Buffer.from(stored.salt, 'base64'), Buffer.from('{')]).toString('base64');
      stored.arguments = stored.arguments.slice(1);
    };
    const cases = [
      [
        exact,
        ({ call }) => (call[0].leaf = call[0].leaf.replace('succeeded', 'failed')),
        'entry 6 or its proof was edited',
      ],
      [exact, ({ call }) => call[0].proof.reverse(), 'entry 6 or its proof was edited'],
      [exact, ({ call }) => call.push(call[0]), 'entry 6 appears twice'],
      [exact, ({ stored }) => (stored.arguments = stored.arguments.replace('905', '904')), 'were edited'],
      [exact, shiftSalt, 'were edited'],
      [exact, (record) => delete record.stored, 'no entry says that they were erased'],
      [exact, (record) => (record.note = 'trust me'), 'it is not a line of a bundle'],
      [held, ({ call }) => call.pop(), 'whose approvers are missing'],
      [
        1,
        (record) => (record.snapshot = record.snapshot.replace('permit', 'forbid')),
        'version 1 of the workspace is not the one',
      ],
      [1, (record) => delete record.snapshot, 'version 1 of the workspace is not the one'],
      [0, ({ scope }) => (scope.from = day(0)), 'entry 3 is in the period, and was left out'],
      [0, ({ scope }) => (scope.to = day(3)), 'entry 8 is in the period, and was left out'],
      [0, (head) => delete head.before, 'entry 3 is in the period, and was removed'],
      [0, (head) => (head.bundle = 2), 'this release reads format 1'],
      [
        0,
        (head) => (head.checkpoint = head.checkpoint.replace('\n12\n', '\n11\n')),
        'is not signed by the given key',
      ],
    ];
    for (const [at, change, fault] of cases) expect(await faultIn(changed(at, change))).toMatch(fault);
  });

  it('must prove that it extends an earlier checkpoint', async () => {
    expect(
      await faultIn(
        changed(0, (head) => head.since.pop()),
        [early],
      ),
    ).toMatch('ask for one made with --since');
    expect(
      await faultIn(
        changed(0, (head) => head.since[0].proof.reverse()),
        [early],
      ),
    ).toMatch('the ledger has forked');
    expect(await faultIn(lines, [(await ledger.grow(1)).checkpoint])).toMatch('the tail was cut');
  });

  it('accounts for erased arguments, and follows a new key', async () => {
    await ledger.note(ids.plain, 'erasure', { by: 'admin' });
    ledger.now += 1;
    expect(await ledger.writer.expire(ledger.workspace, 2)).toBe(2);
    ledger.signWith([1, 2]);
    await ledger.writer.rotateKey(ledger.workspace, 'admin');
    const verdict = await verdictOn(await ledger.bundle(PERIOD, [4]), vkey, [early]);
    expect(verdict).toMatchObject({ rotations: 1, calls: 4 });
    const erasedBy = [ids.plain, ids.held, ids.exact].map((id) => callIn(verdict, id).erasedBy?.entry.kind);
    expect(erasedBy).toEqual(['erasure', 'expiry', undefined]);
  });
});
