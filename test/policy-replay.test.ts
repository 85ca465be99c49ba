import { rm } from 'node:fs/promises';
import { Gateway, runCli, scratchFolder, Vendor, writeFiles } from '#libs/testkit';
import { approvalFiles, FINANCE_RULE, hold, signIn } from './support/approvals.js';
import { ORDER, refund } from './support/fleet.js';
import { SHOP_TOKEN } from './support/shop.js';

const LIMIT =
  'limits: [{ tool: shop.createRefund, sum: args.body.amount, max: 20000, window: month, per: workspace }]';
const NO_DELETES = '@id("no-deletes") forbid (principal, action == Action::"shop.deleteOrder", resource);';
const READS = 230;

let vendor, gateway, draft;
/** What each call stands for, by its receipt's id. */
const labels = new Map();

function files({ rules = [FINANCE_RULE, NO_DELETES], more = LIMIT, edit = (yaml) => yaml } = {}) {
  const base = approvalFiles(vendor.url, { rules, more });
  const hasty = '  hasty: { groups: [support], tools: ["shop.*"], requests_per_minute: 1 }\n  reader:';
  return { ...base, 'workspace.yaml': edit(base['workspace.yaml'].replace('  reader:', hasty)) };
}

beforeAll(async () => {
  [vendor, draft] = await Promise.all([Vendor.start(), scratchFolder()]);
  gateway = await Gateway.start({ files: files(), env: { SHOP_TOKEN } });
  const [key, reader, hasty] = await Promise.all(
    ['support', 'reader', 'hasty'].map(async (agent) => (await gateway.createKey(agent)).key),
  );
  const finance = await signIn(gateway, 'finance-lead');
  const note = (label, { receipt, error }, code = undefined) => {
    expect(error?.code).toBe(code);
    labels.set(receipt.id, label);
    return receipt.id;
  };
  const pay = async (args, headers = undefined, as = key) =>
    (await gateway.call(as, 'shop.createRefund', args, headers)).body;

  note('small', await pay(refund(100), { 'idempotency-key': 'k' }));
  note('conflict', await pay(refund(200), { 'idempotency-key': 'k' }), 'idempotency_conflict');
  note('conflict-large', await pay(refund(6000), { 'idempotency-key': 'k' }), 'idempotency_conflict');
  for (const [label, verb, amount, code] of [
    ['approved', 'approve', 19_000],
    ['rejected', 'reject', 7000, 'approval_rejected'],
    ['over-limit-large', 'approve', 8000, 'limit_exceeded'],
  ]) {
    const held = await hold(gateway, key, refund(amount));
    labels.set(held.receiptId, 'held');
    await finance[verb](held.id, { reason: 'So.' });
    note(label, await held.again(), code);
  }
  note('over-limit', await pay(refund(4000)), 'limit_exceeded');
  note('invalid', await pay(refund('all')), 'invalid_arguments');
  note('hidden', await pay(refund(1), undefined, reader), 'unknown_tool');
  note('denied', (await gateway.call(key, 'shop.deleteOrder', ORDER)).body, 'policy_denied');
  note('first', await pay(refund(1), undefined, hasty));
  note('too-fast', await pay(refund(9000), undefined, hasty), 'rate_limited');
  await gateway.admin('POST', `/receipts/${note('erased', await pay(refund(2)))}/erase`, {});
  for (let done = 0; done < READS; done += 10)
    await Promise.all(Array.from({ length: 10 }, () => gateway.call(reader, 'shop.getOrder', ORDER)));
  vendor.reset();
}, 180_000);

afterAll(() => Promise.all([gateway?.stop(), vendor.stop(), rm(draft, { recursive: true })]));

async function run(changes, ...flags) {
  await writeFiles(draft, files(changes));
  return runCli(['policy', 'replay', draft, '-C', gateway.folder, ...flags]);
}

/** The changes to calls of `support`, as sorted lines. */
async function changesUnder(changes, agent = 'support') {
  const { calls } = JSON.parse((await run(changes, '--json', '--agent', agent)).stdout);
  const name = ({ decision, approvers }) => [decision, ...approvers].join(' ');
  const lines = calls
    .filter(({ result }) => result === 'changed')
    .map(({ id, was, wouldBe }) => `${labels.get(id)}: ${name(was)} > ${name(wouldBe)}`);
  return [...new Set(lines)].sort();
}

it('finds no change in the same files, whatever became of each call, and sends nothing', async () => {
  const entries = await gateway.entries();
  const { code, stdout } = await run({}, '--json', '--check');
  expect(code).toBe(0);
  const { calls, ...counts } = JSON.parse(stdout);
  expect(counts).toMatchObject({
    ok: true,
    changed: 0,
    unchanged: READS + labels.size - 2,
    undecidable: 1,
    skipped: 1,
  });
  expect(calls.map(({ id, result }) => [labels.get(id), result])).toEqual([['erased', 'undecidable']]);
  expect(vendor.seen).toEqual([]);
  expect(await gateway.entries()).toEqual(entries);
}, 120_000);

it('finds none in a new name for a policy, a tighter limit or rate, or a new dedupe', async () => {
  const rules = [FINANCE_RULE.replace('large-refunds', 'renamed'), NO_DELETES];
  const edit = (yaml) =>
    yaml
      .replace(
        'allow_private: true',
        '$&\n    tools: { createRefund: { dedupe: { by: args.body.note, window: 1m } } }',
      )
      .replace('support: {', '$& requests_per_minute: 1,');
  expect(await changesUnder({ rules, edit, more: LIMIT.replace('20000', '1') })).toEqual([]);
});

const LARGE = ['approved', 'conflict-large', 'held', 'over-limit-large', 'rejected'];

it('lists what dropping the rules would let through', async () => {
  expect(await changesUnder({ rules: [] })).toEqual(
    [...LARGE.map((label) => `${label}: hold finance > allow`), 'denied: deny > allow'].sort(),
  );
});

it('lists new holds, and holds that other people must approve', async () => {
  const rules = [FINANCE_RULE.replace('"finance"', '"legal"').replace('5000', '150'), NO_DELETES];
  expect(await changesUnder({ rules })).toEqual(
    [
      ...LARGE.map((label) => `${label}: hold finance > hold legal`),
      'conflict: allow > hold legal',
      'over-limit: allow > hold legal',
    ].sort(),
  );
});

it('lists changes of visibility, and an agent that is gone', async () => {
  const edit = (yaml) => yaml.replace('[shop.getOrder]', '["shop.*"]').replace(/ +hasty.*\n/, '');
  expect(await changesUnder({ edit }, 'reader')).toEqual(['hidden: hidden > allow']);
  expect(await changesUnder({ edit }, 'hasty')).toEqual(['first: allow > hidden']);
}, 120_000);

it('prints a line for each change, and with --check exits with 1', async () => {
  const { code, stdout } = await run({ rules: [] }, '--tool', 'shop.deleteOrder', '--check');
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^rcpt_\w+ {2}\S+Z {2}support {2}shop.deleteOrder {2}deny -> allow: support-uses-shop\n1 call: 1 would change, 0 would not/,
  );
  expect(JSON.parse((await run({}, '--json', '--limit', '3')).stdout)).toMatchObject({
    calls: [],
    unchanged: 3,
  });
});

it('reports an invalid draft or filter, and replays nothing', async () => {
  const invalid = await run({ rules: ['nonsense'] }, '--json');
  expect([invalid.code, JSON.parse(invalid.stdout).problems[0].file]).toEqual([1, 'policies/shop.cedar']);
  expect(await run({}, '--json', '--from', 'yesterday')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('from'),
  });
  for (const version of [0, 99])
    expect((await gateway.admin('GET', `/versions/${version}/policies`)).status).toBe(404);
});

it('is warned by apply of a forbid that a call could slip past', async () => {
  const slips =
    'forbid (principal, action == Action::"shop.createRefund", resource) when { context.args.body has reference && context.args.body.reference > 5 };';
  await writeFiles(draft, files({ rules: [slips] }));
  expect(await runCli(['apply', draft, '--data', `${gateway.folder}/.counterfoil`])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/shop.cedar:\d+:\d+: warning: `body.reference` is optional.*slips past/),
  });
  // Past calls are still read by the policies of their own time.
  expect(await changesUnder({})).toEqual([]);
});
