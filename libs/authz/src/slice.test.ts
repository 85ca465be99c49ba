import cedar from '@cedar-policy/cedar-wasm/nodejs';
import fc from 'fast-check';
import { object, refund, toolOf, uncheckedSnapshotOf, world } from '../../../test/support/policies.js';
import { authorize, authorizeModel } from './index.js';

const tools = ['shop.a', 'shop.b', 'wiki.a'].map((id) => toolOf(id, refund.inputSchema));
const oneOf = (...values) => fc.constantFrom(...values);
const scope = (name, ...constraints) =>
  fc.oneof(fc.constant(name), oneOf(...constraints.map((each) => `${name} ${each}`)));

const policy = fc.record({
  effect: oneOf('permit', 'permit', 'forbid', 'held'),
  principal: scope(
    'principal',
    '== Agent::"support"',
    'in Agent::"reporter"',
    'in Group::"support"',
    'in Group::"reporter"',
    'is Agent',
    'is Agent in Group::"readers"',
    'is Group',
  ),
  action: scope(
    'action',
    '== Action::"shop.a"',
    '== Action::"call_tool"',
    '== Action::"call_model"',
    'in Action::"call_tool"',
    'in [Action::"shop.b", Action::"call_model"]',
    'in []',
  ),
  resource: scope(
    'resource',
    '== Tool::"shop.a"',
    '== Connection::"shop"',
    'in Connection::"shop"',
    'in Model::"shop.a"',
    'is Model',
    'is Tool in Connection::"wiki"',
  ),
  condition: oneOf(
    'true',
    'true',
    'principal in Group::"finance"',
    'context has args && context.args.body.amount > 5',
    'context has args.body.fee',
    'resource has name && resource.name == "a"',
    '{it: resource}.it has name',
    'Tool::"shop.a" has name',
    '(if true then Model::"shop.a" else principal) has name',
    '{it: Tool::"shop.b"}.it has name',
    'context has args && context.args.body.fee > 5',
    'context has args.body.labels && context.args.body.labels.contains("x")',
    'context has args.body.payee && context.args.body.payee == {country: "fr"}',
    'context has args && {left: context.args.body}.left.amount < 5',
    'context has args && (if action in Action::"call_tool" then context else context).args.body.amount == 5',
  ),
});

const body = fc.record(
  {
    amount: fc.integer({ min: 3, max: 7 }),
    fee: fc.integer({ min: 3, max: 7 }),
    labels: fc.array(oneOf('x', 'y'), { maxLength: 2 }),
    payee: fc.record({ country: oneOf('fr', 'de') }),
  },
  { requiredKeys: ['amount'] },
);

function textOf({ effect, principal, action, resource, condition }) {
  const rest = `(${principal}, ${action}, ${resource}) when { ${condition} }`;
  return effect === 'held'
    ? `@approvers("finance") forbid ${rest} unless { context.approved };`
    : `${effect} ${rest};`;
}

/** Cedar's answer from every policy and all the arguments, with nothing of ours in between. */
function wholeVerdict(policies, agent, tool, args) {
  const uid = (type, id) => ({ type, id });
  const principal = uid('Agent', agent.name);
  const action = uid('Action', tool?.id ?? 'call_model');
  const resource = tool ? uid('Tool', tool.id) : uid('Model', 'shop.a');
  const ask = (approved) =>
    cedar.isAuthorized({
      principal,
      action,
      resource,
      context: tool ? { args, approved } : { approved },
      policies: { staticPolicies: Object.fromEntries(policies.map(({ id, text }) => [id, text])) },
      entities: [
        { uid: principal, attrs: {}, parents: agent.groups.map((id) => uid('Group', id)) },
        { uid: action, attrs: {}, parents: tool ? [uid('Action', 'call_tool')] : [] },
        {
          uid: resource,
          attrs: { name: tool?.id.slice(5) ?? 'shop.a' },
          parents: tool ? [uid('Connection', tool.connection)] : [],
        },
      ],
    }).response;
  const { decision, diagnostics } = ask(false);
  if (diagnostics.errors.length > 0) return { kind: 'deny' };
  if (decision === 'allow') return { kind: 'allow', policies: diagnostics.reason.toSorted() };
  if (!tool || ask(true).decision === 'deny') return { kind: 'deny' };
  return { kind: 'hold', policies: diagnostics.reason.toSorted() };
}

it('decides by slice as Cedar does with the whole set', () => {
  const seen = { allow: 0, deny: 0, hold: 0 };
  const call = fc.tuple(oneOf(...world.agents), oneOf(...tools, undefined), body);
  const drafts = fc.array(policy, { minLength: 2, maxLength: 10 });
  const property = fc.property(drafts, fc.array(call, { minLength: 4, maxLength: 4 }), (drafts, calls) => {
    const policies = drafts.map((draft, at) => ({ id: `p${at}`, text: textOf(draft) }));
    const snapshot = uncheckedSnapshotOf(policies, { tools });
    for (const [agent, tool, body] of calls) {
      const decide = (approved) =>
        tool
          ? authorize(snapshot, agent, tool, { body }, approved)
          : authorizeModel(snapshot, agent, 'shop.a');
      const verdict = decide([]);
      expect(verdict).toMatchObject(wholeVerdict(policies, agent, tool, { body }));
      seen[verdict.kind]++;
      if (verdict.kind !== 'hold') continue;
      expect(decide(verdict.rules).kind).toBe('allow');
      expect(decide(verdict.rules.slice(1))).toEqual(verdict);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 250 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(20);
});

it('keeps deciding rightly once more sets are in use than Cedar is given to hold', () => {
  const tool = toolOf('shop.a', object({}));
  const snapshots = Array.from({ length: 4200 }, (_, at) =>
    uncheckedSnapshotOf([{ id: `p${at}`, text: 'permit (principal, action, resource);' }]),
  );
  for (const snapshot of [...snapshots, ...snapshots.slice(0, 200).map((each) => ({ ...each }))]) {
    expect(authorize(snapshot, world.agents[0], tool, {}).policies).toEqual([snapshot.policies[0].id]);
  }
});
