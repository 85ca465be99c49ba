import { createHash } from 'node:crypto';
import {
  compile,
  FORBID_REFUND,
  PERMIT_ALL,
  refundVerdict,
  snapshotOf,
  uncheckedSnapshotOf,
} from '../../../test/support/policies.js';

const held = (id, group, condition) =>
  `@id("${id}") @approvers("${group}") ${FORBID_REFUND} when { ${condition} } unless { context.approved };`;
const LARGE = held('large', 'finance', 'context.args.body.amount > 5000');
const HUGE = held('huge', 'legal', 'context.args.body.amount > 90000');
const amount = (cents) => `{"amount":${cents}}`;

describe('a hold', () => {
  const snapshot = snapshotOf(PERMIT_ALL, LARGE, HUGE);

  it('names the rule, its text and its group, and an approval of that lifts it', () => {
    const digest = createHash('sha256').update(LARGE).digest('hex');
    const rules = [{ policy: 'large', digest, group: 'finance' }];
    const reason = 'Policy large needs approval from finance for this call.';
    expect(refundVerdict(snapshot, amount(5000))).toEqual({ kind: 'allow', policies: ['all'] });
    expect(refundVerdict(snapshot, amount(5001))).toEqual({
      kind: 'hold',
      policies: ['large'],
      rules,
      reason,
    });
    expect(refundVerdict(snapshot, amount(5001), rules)).toEqual({
      kind: 'allow',
      policies: ['all', 'large'],
    });
    expect(refundVerdict(snapshot, amount(5001)).kind).toBe('hold');
  });

  it('needs every matching rule approved', () => {
    const { rules } = refundVerdict(snapshot, amount(90001));
    expect(rules.map(({ group }) => group)).toEqual(['legal', 'finance']);
    for (const rule of rules) {
      expect(refundVerdict(snapshot, amount(90001), [rule])).toMatchObject({ kind: 'hold', rules });
    }
    expect(refundVerdict(snapshot, amount(90001), rules).kind).toBe('allow');
  });

  it.each([
    ['a rule is added', [LARGE, held('new', 'legal', 'resource.destructive')], ['large', 'new']],
    ['the rule is edited', [LARGE.replace('5000', '4000')], ['large']],
    ['its group changes', [LARGE.replace('finance', 'legal')], ['large']],
  ])('returns when %s after approval', (_, texts, policies) => {
    const { rules } = refundVerdict(snapshot, amount(6000));
    const later = snapshotOf(PERMIT_ALL, ...texts);
    const again = refundVerdict(later, amount(6000), rules);
    expect(again).toMatchObject({ kind: 'hold', policies });
    expect(refundVerdict(later, amount(6000), again.rules).kind).toBe('allow');
  });

  it('is not lifted for a rule of the same text and another id', () => {
    const [rule] = refundVerdict(snapshot, amount(6000)).rules;
    expect(refundVerdict(snapshot, amount(6000), [{ ...rule, policy: 'huge' }]).kind).toBe('hold');
  });

  it.each([
    ['no permit matches', [LARGE], []],
    ['a plain forbid matches', [PERMIT_ALL, LARGE, `@id("no") ${FORBID_REFUND};`], ['no']],
    ['another policy fails', [PERMIT_ALL, LARGE, held('fee', 'legal', 'context.args.body.fee > 1')], ['fee']],
    [
      'a policy fails only without approval',
      [PERMIT_ALL, LARGE, held('fee', 'legal', '!context.approved && context.args.body.fee > 1')],
      ['fee'],
    ],
    [
      'a policy fails only with approval',
      [
        PERMIT_ALL,
        `@id("fee") @approvers("legal") ${FORBID_REFUND} unless { context.approved && context.args.body.fee < 1 };`,
      ],
      ['fee'],
    ],
    [
      'approval lifts the rule only up to a cap',
      [
        PERMIT_ALL,
        `@id("cap") @approvers("legal") ${FORBID_REFUND} unless { context.approved && context.args.body.amount < 100 };`,
      ],
      ['cap'],
    ],
  ])('is a denial, approved or not, when %s', (_, texts, policies) => {
    const later = snapshotOf(...texts);
    const everything = later.policies.map(({ id, text }) => ({
      policy: id,
      digest: createHash('sha256').update(text).digest('hex'),
    }));
    for (const approved of [[], everything]) {
      expect(refundVerdict(later, amount(6000), approved)).toMatchObject({ kind: 'deny', policies });
    }
  });

  it('never lifts a forbid that names no approvers along with one that does', () => {
    const orphan = { id: 'orphan', text: `${FORBID_REFUND} unless { context.approved };` };
    const { rules } = refundVerdict(snapshot, amount(6000));
    const verdict = refundVerdict(uncheckedSnapshotOf([...snapshot.policies, orphan]), amount(6000), rules);
    expect(verdict).toMatchObject({ kind: 'deny', policies: ['orphan'] });
  });
});

describe('apply', () => {
  const annotated = (conditions) => `@approvers("finance") ${FORBID_REFUND} ${conditions};`;

  it.each([
    'unless { context.approved }',
    'unless { context["approved"] || principal in Group::"finance" }',
    'when { !context.approved }',
    'when { context.approved == false }',
    'when { true != context.approved }',
    'when { if context.approved then false else resource.destructive }',
    'unless { context has approved && context.approved }',
  ])('accepts %s, and it holds', (conditions) => {
    expect(compile(annotated(conditions))).toMatchObject({ problems: [], warnings: [] });
    expect(refundVerdict(snapshotOf(PERMIT_ALL, annotated(conditions)), amount(1)).kind).toBe('hold');
  });

  it.each([
    [`${FORBID_REFUND}\nunless { context.approved };`, /^p.cedar:2:18: Nobody could approve/],
    ['permit (principal, action, resource) when { context.approved };', /A permit cannot depend/],
    ['permit (principal, action, resource) when { {c: context}.c.approved };', /A permit cannot depend/],
    ['@approvers("finance") permit (principal, action, resource);', /^p.cedar:1:2: No approval can lift/],
    [annotated('when { context.args.body.amount > 1 }'), /No approval can lift/],
    [annotated('when { context.approved }'), /could make one match/],
    [annotated('unless { !context.approved }'), /could make one match/],
    [annotated('when { context.approved == resource.destructive }'), /could make one match/],
    [LARGE.replace('("finance")', ''), /the name of one group/],
    [LARGE.replace('finance', ''), /the name of one group/],
    [LARGE.replace('finance', 'finance, legal'), /a forbid for each/],
    [LARGE.replace('approvers', 'approver'), /Nobody could approve/],
    [`@approvers("legal") ${LARGE}`, /duplicate annotation/],
    [LARGE.replace('context.approved', 'context.aproved'), /aproved/],
    [
      '@approvers("finance") forbid (principal, action == Action::"call_model", resource) unless { context.approved };',
      /model call cannot be held/,
    ],
  ])('refuses %s', (text, problem) => {
    expect(compile(text).problems).toContainEqual(expect.stringMatching(problem));
  });

  it('warns when nobody is in the group', () => {
    const { problems, warnings } = compile(LARGE.replace('finance', 'finanse'));
    expect(problems).toEqual([]);
    expect(warnings).toEqual([expect.stringMatching(/No person is in the group `finanse`.*mean `finance`/)]);
    expect(compile(LARGE, { people: undefined }).warnings).toEqual([expect.stringContaining('No person')]);
  });
});
