import { appendLeaf, generateSigningKey, rootOf, signCheckpoint, Signer } from '#libs/ledger';
import { checkFaults, checkRolling } from '../bench/chaos/checker.js';
import { Leaks } from '../bench/chaos/leaks.js';
import { callAt, FAULTS, nameOf, scheduleOf } from '../bench/chaos/plan.js';

const ORIGIN = 'counterfoil/acme/test';
const signer = new Signer(generateSigningKey());

function checkpointOver(entries) {
  const tree = { size: 0, frontier: [] };
  for (const entry of entries) appendLeaf(tree, JSON.stringify(entry));
  return signCheckpoint(signer, ORIGIN, { size: tree.size, root: rootOf(tree) });
}

const ending = (mark, outcome, id = mark) => ({
  kind: 'outcome',
  receiptId: id,
  requestId: `${mark}.0`,
  outcome,
});
const answer = (mark, kind, code, outcome, id = mark) => ({
  mark,
  kind,
  code,
  receipt: outcome && { id, outcome },
});
const searched = () => ({ bytes: 1, sawLandmark: true, found: [] });

/** A small run in which every claim holds, until `change` has been at it. */
function historyWith(change) {
  const run = {
    calls: 8,
    answers: [
      answer('c0', 'refund', 'ok', 'succeeded'),
      answer('c1', 'note', 'outcome_unknown', 'unknown'),
      answer('c2', 'text', 'ok', 'succeeded'),
      answer('c3', 'text', 'budget_exceeded', 'denied'),
      answer('c4', 'refund', 'limit_exceeded', 'denied'),
      answer('c5', 'chat', 'ok'),
      answer('c6', 'chat', 'budget_exceeded'),
      answer('c7', 'note', 'no_answer'),
    ],
    effects: [
      { mark: 'c0', kind: 'refund', amount: 60 },
      { mark: 'c1', kind: 'note', amount: 1 },
      { mark: 'c2', kind: 'text', amount: 1 },
      { mark: 'c5.0', kind: 'chat', amount: 0 },
    ],
    entries: [
      { kind: 'intent', receiptId: 'c0', requestId: 'c0.0' },
      ending('c0', 'succeeded'),
      ending('c1', 'unknown'),
      ending('c2', 'succeeded'),
      ending('c3', 'denied'),
      ending('c4', 'denied'),
      { kind: 'replay', receiptId: 'c0', callId: 'twin', requestId: 'c0.100' },
    ],
    bounds: { texter: 1000, writer: 94, refunds: 60 },
    accounts: {
      texter: { spent: 1000, reserved: 0, stored: 1000 },
      writer: { spent: 94, reserved: 0, stored: 94 },
    },
    searches: {
      answers: searched(),
      logs: searched(),
      redis: searched(),
      sql: searched(),
      metrics: searched(),
    },
    faults: { 'kill edge': 1 },
    mishaps: [],
  };
  change(run);
  const { entries, earlier, edit, ...history } = run;
  const lines = [
    ...entries.map((entry) => ({ leaf: JSON.stringify(entry) })),
    { checkpoint: checkpointOver(entries) },
  ];
  const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  const checkpoints = (earlier ?? [entries.slice(0, 2)]).map(checkpointOver);
  return { ...history, ledger: { text: edit?.(text) ?? text, vkey: signer.vkey(ORIGIN), checkpoints } };
}

const failing = (verdict) => Object.keys(verdict).filter((claim) => verdict[claim].length > 0);

const HARMLESS = {
  'a model call under no budget'(run) {
    run.answers.push(answer('c8', 'ask', 'ok'));
    run.effects.push({ mark: 'c8.0', kind: 'ask' });
  },
  'a sound run': () => undefined,
  'a caller that timed out on a call that succeeded': (run) =>
    run.answers.push(answer('c0', 'refund', 'outcome_unknown', 'unknown')),
  'a twin that timed out before its replay': (run) =>
    run.answers.push(answer('c0', 'refund', 'outcome_unknown', 'unknown', 'twin')),
  'a replay of a late answer'(run) {
    run.entries.push({ kind: 'late_answer', receiptId: 'c1' });
    run.answers.push(answer('c1', 'note', 'ok', 'succeeded'));
  },
};

const FAULTY = {
  'no effect twice': {
    'a write is done again': (run) => run.effects.push(run.effects[1]),
  },
  'no effect without a receipt': {
    'a call that nobody heard of takes effect': (run) => run.effects.push({ mark: 'c7', kind: 'note' }),
    ...Object.fromEntries(
      ['not_sent', 'denied', 'failed'].map((outcome) => [
        `its receipt says ${outcome}`,
        (run) => {
          run.effects.push({ mark: 'c7', kind: 'note' });
          run.entries.push(ending('c7', outcome));
        },
      ]),
    ),
  },
  'no success without an effect': {
    'the vendor did nothing'(run) {
      run.answers.push(answer('c7', 'note', 'ok', 'succeeded'));
      run.entries.push(ending('c7', 'succeeded'));
    },
  },
  'no answered call missing from the ledger': {
    'a refusal is missing': (run) => run.entries.splice(4, 1),
    'an unknown is missing': (run) => run.answers.push(answer('c7', 'note', 'outcome_unknown', 'unknown')),
    'a result has no receipt': (run) => run.answers.push(answer('c7', 'read', 'ok')),
    'the receipt is that of another call': (run) =>
      run.answers.push(answer('c7', 'read', 'ok', 'succeeded', 'c0')),
    'the outcomes differ': (run) => run.answers.push(answer('c1', 'note', 'overloaded', 'not_sent')),
  },
  'one ending for each call': {
    'a call ends twice': (run) => run.entries.push(ending('c3', 'denied')),
    'an intent is left open': (run) => run.entries.push({ kind: 'intent', receiptId: 'c7' }),
  },
  'no budget overspent': {
    'a priced tool': (run) => run.bounds.texter--,
    'a model': (run) => run.bounds.writer--,
    'a running total': (run) => run.bounds.refunds--,
    'the gateway charges past the budget': (run) =>
      Object.assign(run.accounts.writer, { spent: 95, stored: 95 }),
  },
  'spend adds up': {
    'a model call is free': (run) =>
      run.effects.push({ mark: 'c6.0', kind: 'chat' }) && (run.bounds.writer = 200),
    'SQL lacks a settlement': (run) => (run.accounts.writer.stored = 0),
    'a reservation is left': (run) => (run.accounts.texter.reserved = 1000),
    'a tool is charged twice'(run) {
      run.bounds.texter = 2000;
      Object.assign(run.accounts.texter, { spent: 2000, stored: 2000 });
    },
  },
  'the ledger verifies': {
    'an entry is edited': (run) => (run.edit = (text) => text.replace('c0.100', 'c0.101')),
    'a signed entry was lost': (run) => (run.earlier = [[ending('c9', 'succeeded')]]),
  },
  'no secret leaked': {
    'one is found': (run) => run.searches.redis.found.push('SHOP_TOKEN'),
  },
  'it recovered by itself': {
    'a service crashed': (run) => run.mishaps.push('edge ended with 1'),
    'a caller met a bug': (run) => run.answers.push(answer('c7', 'note', 'internal')),
  },
  'the run was not vacuous': {
    'a fault never struck': (run) => (run.faults['cut redis'] = 0),
    'few calls took effect': (run) => (run.calls = 11),
    'a budget was not reached': (run) => run.answers.splice(6, 1),
    'a place was not searched': (run) => (run.searches.sql.sawLandmark = false),
    'no checkpoint was kept': (run) => (run.earlier = []),
    'nothing was replayed': (run) => run.entries.pop(),
    'nothing was unknown': (run) => (run.entries[2].outcome = 'succeeded'),
  },
};

describe('the checker', () => {
  test.each(Object.entries(HARMLESS))('passes %s', async (_name, change) => {
    const verdict = await checkFaults(historyWith(change));
    expect(failing(verdict)).toEqual([]);
    expect(Object.keys(verdict)).toEqual(Object.keys(FAULTY));
  });

  describe.each(Object.entries(FAULTY))('fails "%s" alone', (claim, cases) => {
    test.each(Object.entries(cases))('when %s', async (_name, change) => {
      expect(failing(await checkFaults(historyWith(change)))).toEqual([claim]);
    });
  });

  test('fails a rolling restart for any answer but a success', async () => {
    const keeping = (...codes) =>
      historyWith((run) => (run.answers = run.answers.filter(({ code }) => codes.includes(code))));
    const claimsOf = async (history) => failing(await checkRolling(history));
    expect(await claimsOf(keeping('ok'))).toEqual([]);
    expect(await claimsOf(keeping('ok', 'no_answer'))).toEqual(['no call failed']);
  });
});

describe('the search for secrets', () => {
  const secret = '5f0c9e7ab31d48e2a6c47d90e18b3f62';
  const foundIn = (...chunks) => {
    const leaks = new Leaks();
    leaks.watch('SHOP_TOKEN', secret);
    chunks.forEach(leaks.reader('redis'));
    return leaks.searches.redis.found;
  };

  test.each([
    secret,
    Buffer.from(secret).toString('hex'),
    ...['', 'a', 'ab'].map((head) => btoa(head + secret)),
  ])('finds %s, wherever the stream is split', (form) => {
    const bytes = Buffer.from(`{"said":"${form}"}`);
    for (let at = 0; at < bytes.length; at++)
      expect(foundIn(bytes.subarray(0, at), bytes.subarray(at))).toEqual(['SHOP_TOKEN']);
  });

  test('finds nothing in other text', () => expect(foundIn(secret.slice(0, 8), ' [redacted]')).toEqual([]));
});

describe('the plan', () => {
  test('depends on the seed alone', () => {
    const planOf = (seed) => [scheduleOf(seed, 2000), callAt(seed, 7)];
    expect(planOf(1)).toEqual(planOf(1));
    expect(planOf(1)[0]).not.toEqual(planOf(2)[0]);
    expect(planOf(1)[1]).not.toEqual(planOf(2)[1]);
  });

  test.each([200, 1000, 10_000])('has every fault in %i calls, each with calls still to come', (calls) => {
    for (let seed = 0; seed < 20; seed++) {
      const episodes = scheduleOf(seed, calls);
      const names = episodes.flatMap(({ strikes }) => strikes.map(nameOf));
      expect(new Set(names)).toEqual(new Set(FAULTS.map(nameOf)));
      expect(episodes.filter(({ at, until }) => at >= until)).toEqual([]);
      expect(episodes.at(-1).until).toBe(calls);
    }
  });
});
