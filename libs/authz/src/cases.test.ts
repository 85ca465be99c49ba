import cedar from '@cedar-policy/cedar-wasm/nodejs';
import { newCaseId, newWorkerName } from '#libs/contracts';
import { parseJson } from '#libs/json';
import { actingAgentOf } from '#libs/route';
import {
  compile,
  FORBID_REFUND,
  PERMIT_ALL,
  refund,
  refundVerdict,
  reporter,
  snapshotOf,
  support,
  uncheckedSnapshotOf,
} from '../../../test/support/policies.js';
import { authorize, authorizeModel, cedarSchemaOf, explain, isModelVisible, visibleTools } from './index.js';
import { sliceOf } from './slice.js';

function workerIn(snapshot, scope = '{}', { agent, ...changes } = {}) {
  const caseId = newCaseId();
  const binding = { definition: 'order', binding: 'refund', tools: ['shop.*'], models: ['*'] };
  const work = { caseId, ...binding, scope, opener: { agent: 'support' }, ...changes };
  return actingAgentOf(snapshot, { agent: agent ?? newWorkerName(caseId), work });
}

const BODY = '{"amount": 5, "rate": 2.5, "reason": "late", "force": true, "labels": ["a"]}';
const verdictOf = (snapshot, scope, changes, approved) =>
  authorize(snapshot, workerIn(snapshot, scope, changes), refund, { body: parseJson(BODY) }, approved);
const onlyIf = (condition) =>
  `@id("own") ${FORBID_REFUND} when { context has case } unless { ${condition} };`;

describe("a service account with an agent's name", () => {
  it("is judged as any worker is, if the name is its opener's", () => {
    const snapshot = snapshotOf(PERMIT_ALL, onlyIf('context.case.scope.x == 5'));
    const kindFor = (scope) => verdictOf(snapshot, scope, { agent: 'support' }).kind;
    expect([kindFor('{"x": 5}'), kindFor('{"x": 6}')]).toEqual(['allow', 'deny']);
  });

  it('has none of the permits of that agent that its opener lacks', () => {
    const snapshot = snapshotOf(`permit (principal == Agent::"${reporter.name}", action, resource);`);
    expect(verdictOf(snapshot, '{}', { agent: reporter.name }).kind).toBe('deny');
  });
});

describe('a scope that declares nothing', () => {
  it.each([
    ['context.args.body.reason == context.case.scope.x', '"late"', '"early"'],
    ['context.case.scope.x == context.args.body.amount', '5', '6'],
    ['context.case.scope["x"] == context.args.body.rate', '2.50', '2'],
    ['context.case.scope has x && context.args.body.amount <= context.case.scope.x', '5', '4'],
    ['context.case has scope && context.case.scope has x && context.case.scope.x', 'true', 'false'],
    ['context has case.scope.x && context.case.scope.x == 7', '7', '8'],
    ['context.args.body.rate.lessThan(context.case.scope.x)', '3', '2.4999'],
    ['context.case.scope.x.contains(context.args.body.amount)', '[4, 5]', '[]'],
    ['context.args.body.labels.contains(context.case.scope.x)', '"a"', '"b"'],
    ['context.case.scope.x.containsAll(context.args.body.labels)', '["a", "b"]', '["b"]'],
    ['[1, 2].contains(context.case.scope.x)', '2', '3'],
    ['context.case.scope.x like "eu-*"', '"eu-1"', '"us-1"'],
    [
      'context.case.scope.x.limit + 1 > context.args.body.amount',
      '{"limit": 5, "other": null}',
      '{"limit": 4}',
    ],
    ['if context.case.scope has x then context.case.scope.x == "a" else false', '"a"', '"b"'],
  ])('takes its types from %s', (condition, fitting, other) => {
    const snapshot = snapshotOf(PERMIT_ALL, onlyIf(condition));
    expect(verdictOf(snapshot, `{"x": ${fitting}}`).kind).toBe('allow');
    expect(verdictOf(snapshot, `{"x": ${other}}`)).toMatchObject({
      kind: 'deny',
      reason: 'Policy own forbids this call.',
    });
    expect(verdictOf(snapshot, '{}').kind).toBe('deny');
    expect(refundVerdict(snapshot, BODY).kind).toBe('allow');
    const staticPolicies = snapshot.policies.map(({ text }) => text).join('\n');
    const { validationErrors } = cedar.validate({
      schema: cedarSchemaOf(snapshot),
      policies: { staticPolicies },
    });
    expect(validationErrors.filter(({ error }) => !error.message.includes('optional attribute'))).toEqual([]);
  });

  it.each([
    [
      '{"x": "5"}',
      "Policy blocked cannot check the case's `scope.x`: it must be a whole number between -2^53 and 2^53.",
    ],
    ['{"x": null}', "Policy blocked cannot check the case's `scope.x`: it must not be null."],
    ['{}', 'Policy blocked needs `scope.x`, which this case lacks.'],
  ])('cannot slip past a forbid as %s', (scope, reason) => {
    const blocked = `@id("blocked") ${FORBID_REFUND} when { context has case && context.case.scope.x == context.args.body.amount };`;
    expect(verdictOf(snapshotOf(PERMIT_ALL, blocked), scope)).toEqual({
      kind: 'deny',
      policies: ['blocked'],
      reason,
    });
  });
});

describe('apply', () => {
  const cases = [{ scope: { order: 'string', limit: 'integer' } }];

  it.each([
    ['context has case && context.case.scope.x != context.args.body.amount'],
    ['!(context has case) || context.case.scope.x != context.args.body.amount'],
    ['context has case.scope.x && context.case.scope.x != context.args.body.amount'],
    ['context has case && context.case.definition == "order" && context.case.binding != "refund"'],
    ['context has case'],
  ])('finds nothing wrong with %s', (condition) => {
    expect(compile(`${FORBID_REFUND} when { ${condition} };`)).toMatchObject({ problems: [], warnings: [] });
  });

  it('warns that a policy with no guard denies calls on no case', () => {
    const text = `@id("own") ${FORBID_REFUND} when { context.case.scope.x != context.args.body.amount };`;
    expect(compile(text)).toMatchObject({
      problems: [],
      warnings: [expect.stringContaining('context has case &&')],
    });
    expect(refundVerdict(snapshotOf(PERMIT_ALL, text), BODY).reason).toBe(
      'Policy own needs a case, and this call is on none.',
    );
  });

  it.each([
    [
      'context.case.context.approved',
      [],
      /only the id, definition, binding, scope of a case, and not `context`/,
    ],
    ['context.case has scpoe', [], /Did you mean `scope`/],
    ['context.case.scope == {}', [], /Name the member/],
    ['context.case.scope.x == 1 && context.case.scope.x like "a*"', [], /Long/],
    [
      'context.case.scope has ordre',
      cases,
      /No case definition has `ordre` in its scope. Did you mean `order`/,
    ],
    ['context.case.scope.order == context.args.body.amount', cases, /Long and String|String and Long/],
  ])('refuses %s', (condition, definitions, problem) => {
    expect(compile(onlyIf(condition), { cases: definitions }).problems).toEqual([
      expect.stringMatching(problem),
    ]);
  });

  it('lets a definition that declares nothing have any member', () => {
    expect(compile(onlyIf('context.case.scope.other == 1'), { cases: [...cases, {}] }).problems).toEqual([]);
  });
});

describe('a worker', () => {
  it.each([
    ['permit (principal in Group::"support", action, resource);', 'allow'],
    ['permit (principal in Group::"finance", action, resource);', 'deny'],
    ['permit (principal in Agent::"support", action, resource);', 'allow'],
    ['permit (principal == Agent::"support", action, resource);', 'deny'],
    ['permit (principal, action, resource) when { context has case };', 'allow'],
    ['permit (principal == Agent::"worker-order-refund", action, resource);', 'deny'],
    ['permit (principal, action, resource) when { principal.name like "worker-*" };', 'deny'],
    [`${PERMIT_ALL} forbid (principal == Agent::"support", action, resource);`, 'deny'],
    [`${PERMIT_ALL} forbid (principal, action, resource) when { principal.name == "support" };`, 'deny'],
    [`${PERMIT_ALL} forbid (principal == Agent::"worker-order-refund", action, resource);`, 'deny'],
    [`${PERMIT_ALL} forbid (principal == Agent::"reporter", action, resource);`, 'allow'],
  ])('under %s gets %s', (text, kind) => {
    const snapshot = snapshotOf(text);
    expect(verdictOf(snapshot).kind).toBe(kind);
    expect(authorizeModel(snapshot, workerIn(snapshot), 'gpt-4o').kind).toBe(kind);
  });

  it("needs the approvals of its own name and of its opener's", () => {
    const holding = (name, group) =>
      `@id("${name}") @approvers("${group}") forbid (principal == Agent::"${name}", action in Action::"call_tool", resource) unless { context.approved };`;
    const snapshot = snapshotOf(PERMIT_ALL, holding('support', 'finance'), holding('scorer', 'legal'));
    const account = { agent: 'scorer' };
    const { rules, ...verdict } = verdictOf(snapshot, '{}', account);
    expect(verdict).toMatchObject({ kind: 'hold', policies: ['scorer', 'support'] });
    for (const rule of rules) expect(verdictOf(snapshot, '{}', account, [rule]).kind).toBe('hold');
    expect(verdictOf(snapshot, '{}', account, rules)).toEqual({
      kind: 'allow',
      policies: ['all', 'scorer', 'support'],
    });
    const { policies } = explain(snapshot, workerIn(snapshot, '{}', account), refund, {
      body: { amount: 1 },
    });
    expect(policies.map(({ id, asOpener }) => [id, asOpener])).toEqual([
      ['all', undefined],
      ['scorer', undefined],
      ['support', true],
    ]);
  });

  it("is held to its case's scope in a model call too", () => {
    const snapshot = snapshotOf(
      PERMIT_ALL,
      'forbid (principal, action == Action::"call_model", resource) when { context has case && context.case.scope.region != "eu" };',
    );
    const kinds = ['{"region": "eu"}', '{"region": "us"}', '{"region": 1}'].map(
      (scope) => authorizeModel(snapshot, workerIn(snapshot, scope), 'gpt-4o').kind,
    );
    expect(kinds).toEqual(['allow', 'deny', 'deny']);
  });

  it('sees only what both its binding and its opener see', () => {
    const agents = [{ ...support, visibleWhen: 'agent.name == "support" && tool.read_only' }, reporter];
    const snapshot = uncheckedSnapshotOf([], { agents });
    const idsOf = (changes) =>
      [...visibleTools(snapshot, workerIn(snapshot, '{}', changes))].map(({ id }) => id);
    expect(idsOf()).toEqual(['shop.getOrder']);
    expect(idsOf({ opener: { agent: 'reporter' } })).toEqual(['shop.createRefund', 'shop.getOrder']);
    expect(idsOf({ opener: {} })).toEqual([]);
    expect(idsOf({ tools: [] })).toEqual([]);
    const sees = (model, models) => isModelVisible(workerIn(snapshot, '{}', { models }), model);
    expect([sees('gpt-4o', ['*']), sees('claude', ['*']), sees('gpt-4o', [])]).toEqual([true, false, false]);
    expect(workerIn(snapshot, '{}', { opener: { agent: 'gone' } })).toBeUndefined();
  });

  it('shares its tools and its slice with every worker of its binding and opener', () => {
    const snapshot = snapshotOf(PERMIT_ALL);
    const [one, other] = [workerIn(snapshot, '{"x": 1}'), workerIn(snapshot, '{"x": 2}')];
    expect(visibleTools(snapshot, one)).toBe(visibleTools(snapshot, other));
    expect(sliceOf(snapshot, one, refund)).toBe(sliceOf(snapshot, other, refund));
  });
});
