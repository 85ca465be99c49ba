import { parseJson } from '#libs/json';
import {
  compile,
  FORBID_REFUND,
  getOrder,
  PERMIT_ALL,
  refund,
  refundVerdict,
  reporter,
  snapshotOf,
  support,
  uncheckedSnapshotOf,
} from '../../../test/support/policies.js';
import { authorize, authorizeModel, explain, explainModel } from './index.js';

const guardedBy = (condition) =>
  snapshotOf(PERMIT_ALL, `@id("guard") ${FORBID_REFUND} when { ${condition} };`);
const denial = (reason) => ({ kind: 'deny', policies: ['guard'], reason: expect.stringContaining(reason) });
const ALLOW = { kind: 'allow', policies: ['all'] };

describe('failing closed', () => {
  it('denies what no policy permits', () => {
    const verdict = { kind: 'deny', policies: [], reason: 'No policy permits this call.' };
    expect(authorize(snapshotOf(), support, getOrder, {})).toEqual(verdict);
    const snapshot = snapshotOf('permit (principal in Group::"support", action, resource);');
    expect(authorize(snapshot, support, getOrder, {}).kind).toBe('allow');
    expect(authorize(snapshot, reporter, getOrder, {})).toEqual(verdict);
  });

  it('denies when a forbid reads a missing argument, and names it', () => {
    const verdict = refundVerdict(guardedBy('context.args.body.fee > 5'), '{"amount":1}');
    expect(verdict).toEqual(denial('needs the argument `body.fee`'));
  });

  it('denies when a forbid overflows, without quoting the value', () => {
    const verdict = refundVerdict(
      guardedBy('context.args.body.amount * 4000000 < 0'),
      '{"amount":7777777777777}',
    );
    expect(verdict).toEqual(denial('could not be evaluated'));
    expect(verdict.reason).not.toContain('777');
  });

  it('denies when one permit fails though another matches', () => {
    const failing = `@id("guard") ${FORBID_REFUND.replace('forbid', 'permit')} when { context.args.body.fee < 5 };`;
    expect(refundVerdict(snapshotOf(PERMIT_ALL, failing), '{}')).toEqual(denial('body.fee'));
  });

  it('denies every call while a stored policy does not parse', () => {
    const snapshot = uncheckedSnapshotOf([
      ...snapshotOf(PERMIT_ALL).policies,
      { id: 'guard', text: 'forbid (' },
    ]);
    expect(authorize(snapshot, support, getOrder, {})).toEqual(denial('could not be evaluated'));
    expect(authorizeModel(snapshot, support, 'gpt-5')).toEqual(denial('could not be evaluated'));
  });

  it('is not misled by a change to an earlier verdict', () => {
    const snapshot = guardedBy('true');
    refundVerdict(snapshot, '{}').policies.pop();
    expect(refundVerdict(snapshot, '{}')).toEqual(denial('forbids'));
  });
});

describe('arguments', () => {
  const integer = guardedBy('context.args.body.amount > 5000');
  const decimal = guardedBy('context.args.body.rate.greaterThan(decimal("0.25"))');

  it.each([
    ['5000', ALLOW],
    ['5000.000', ALLOW],
    ['5e3', ALLOW],
    ['-0', ALLOW],
    ['5001', denial('forbids')],
    ['9007199254740991', denial('forbids')],
    ['-9007199254740993', denial('`body.amount`: it must be a whole number')],
    ['18446744073709551617', denial('whole number')],
    ['5000.0000000000000001', denial('whole number')],
    ['1e999999999', denial('whole number')],
    ['"1"', denial('whole number')],
    ['null', denial('must not be null')],
  ])('an integer of %s', (amount, verdict) => {
    expect(refundVerdict(integer, `{"amount":${amount}}`)).toEqual(verdict);
  });

  it.each([
    ['0.25', ALLOW],
    ['0.250000', ALLOW],
    ['25e-2', ALLOW],
    ['-0.5', ALLOW],
    ['-922337203685477.5808', ALLOW],
    ['0.2501', denial('forbids')],
    ['1', denial('forbids')],
    ['0.25001', denial('4 decimal places')],
    ['-922337203685477.5809', denial('4 decimal places')],
  ])('a decimal of %s', (rate, verdict) => {
    expect(refundVerdict(decimal, `{"rate":${rate}}`)).toEqual(verdict);
  });

  it('compares with a literal beyond 2^53 exactly', () => {
    const snapshot = guardedBy('context.args.body.amount + 2 == 9007199254740993');
    expect(refundVerdict(snapshot, '{"amount":9007199254740991}').kind).toBe('deny');
    expect(refundVerdict(snapshot, '{"amount":9007199254740990}')).toEqual(ALLOW);
  });

  it('ignores whatever no policy reads', () => {
    const body =
      '{"amount":1,"fee":1e99,"rate":null,"reason":"\\ud800","extra":{"__entity":{"type":"A","id":"b"}}}';
    expect(refundVerdict(integer, body)).toEqual(ALLOW);
  });

  it.each([
    '{"__entity":{"type":"Agent","id":"support"}}',
    '{"__extn":{"fn":"decimal","arg":"0.1"}}',
    '{"__expr":"1"}',
  ])('never takes %s for anything but an object', (value) => {
    expect(refundVerdict(decimal, `{"rate":${value}}`)).toEqual(denial('must be a number'));
    const [key] = Object.keys(JSON.parse(value));
    const tested = guardedBy(`context.args.body.metadata["${key}"] == "x"`);
    expect(refundVerdict(tested, `{"metadata":{"${key}":"x"}}`)).toEqual(denial('forbids'));
    expect(refundVerdict(tested, `{"metadata":{"${key}":"y"}}`)).toEqual(ALLOW);
    const whole = guardedBy('context.args.body.metadata == {}');
    expect(refundVerdict(whole, `{"metadata":{"${key}":"x"}}`)).toEqual(denial('Cedar reserves'));
  });

  it.each(['__proto__', 'constructor'])('treats a key named %s as data', (key) => {
    const snapshot = guardedBy(`context.args.body.extra has "${key}"`);
    expect(refundVerdict(snapshot, `{"extra":{"${key}":{}}}`)).toEqual(denial('forbids'));
    expect(refundVerdict(snapshot, '{"extra":{}}')).toEqual(ALLOW);
  });

  it('cannot set the approval flag', () => {
    const snapshot = snapshotOf(
      PERMIT_ALL,
      `@approvers("finance") ${FORBID_REFUND} unless { context.approved };`,
    );
    expect(authorize(snapshot, support, refund, { approved: true }).kind).toBe('hold');
  });

  it('reads arrays as sets, up to a bound', () => {
    const snapshot = guardedBy('context.args.body.labels.contains("x")');
    const withLabels = (labels) => refundVerdict(snapshot, JSON.stringify({ labels }));
    expect(withLabels(['a', 'a'])).toEqual(ALLOW);
    expect(withLabels(['a', 'x'])).toEqual(denial('forbids'));
    expect(withLabels(['a', '\ud800'])).toEqual(denial('`body.labels.1`: it must be a Unicode string'));
    expect(withLabels(Array(10_001).fill('a'))).toEqual(denial('more than 10000 values'));
  });
});

describe('models', () => {
  const snapshot = snapshotOf(
    '@id("gpt") permit (principal, action == Action::"call_model", resource) when { resource.name like "gpt-*" };',
    '@id("exact") permit (principal in Group::"finance", action, resource == Model::"org/llama:8b");',
    '@id("tools") permit (principal, action in Action::"call_tool", resource);',
    '@id("guard") forbid (principal, action, resource == Model::"gpt-pro");',
  );

  it.each([
    [support, 'gpt-5', { kind: 'allow', policies: ['gpt'] }],
    [support, 'gpt-"; \\ é', { kind: 'allow', policies: ['gpt'] }],
    [support, 'gpt-pro', denial('forbids')],
    [reporter, 'org/llama:8b', { kind: 'allow', policies: ['exact'] }],
    [support, 'org/llama:8b', { kind: 'deny', policies: [] }],
    [support, 'gpt-\ud800', { kind: 'deny', policies: [] }],
    [support, `gpt-${'x'.repeat(253)}`, { kind: 'deny', policies: [] }],
  ])('decides case %#', (agent, name, verdict) => {
    expect(authorizeModel(snapshot, agent, name)).toMatchObject(verdict);
    expect(explainModel(snapshot, agent, name).verdict).toMatchObject(verdict);
  });

  it('keeps a model apart from a tool of the same name', () => {
    expect(authorize(snapshot, support, getOrder, {}).kind).toBe('allow');
    expect(authorizeModel(snapshot, support, getOrder.id).kind).toBe('deny');
  });

  it('denies what would hold a tool call', () => {
    const rule =
      '@id("guard") @approvers("finance") forbid (principal, action, resource) unless { context.approved };';
    expect(authorizeModel(snapshotOf(PERMIT_ALL, rule), support, 'gpt-5')).toEqual(denial('forbids'));
  });

  it('refuses a policy that reads arguments of a model call', () => {
    const text = 'forbid (principal, action == Action::"call_model", resource) when { context.args.x > 1 };';
    expect(compile(text).problems).toEqual([expect.stringContaining('`args`')]);
  });

  it('explains a model call', () => {
    expect(explainModel(snapshot, support, 'gpt-pro').policies).toEqual([
      { id: 'gpt', effect: 'permit', result: 'matched' },
      { id: 'guard', effect: 'forbid', result: 'matched' },
    ]);
  });
});

it('explains each policy in scope, and no other', () => {
  const snapshot = snapshotOf(
    PERMIT_ALL,
    '@id("elsewhere") forbid (principal, action, resource in Connection::"wiki");',
    `@id("large") @approvers("finance") ${FORBID_REFUND} when { context.args.body.amount > 5 } unless { context.approved };`,
    `@id("negative") ${FORBID_REFUND} when { context.args.body.amount < 0 };`,
    `@id("fee") ${FORBID_REFUND} when { context.args.body.fee > 5 };`,
    `@id("rate") ${FORBID_REFUND} when { context.args.body.rate.greaterThan(decimal("1.0")) };`,
  );
  const args = parseJson('{"body":{"amount":6,"rate":0.00001}}');
  expect(explain(snapshot, support, refund, args)).toEqual({
    verdict: { kind: 'deny', policies: ['rate'], reason: expect.stringContaining('`body.rate`') },
    policies: [
      { id: 'all', effect: 'permit', result: 'matched' },
      { id: 'large', effect: 'forbid', result: 'matched', approvers: 'finance' },
      { id: 'negative', effect: 'forbid', result: 'not_matched' },
      {
        id: 'fee',
        effect: 'forbid',
        result: 'failed',
        reason: 'Policy fee needs the argument `body.fee`, which is missing.',
        detail: expect.stringContaining('fee'),
      },
      { id: 'rate', effect: 'forbid', result: 'failed', reason: expect.stringContaining('4 decimal places') },
    ],
  });
});
