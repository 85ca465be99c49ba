import { compileWorkspace, readSources } from '#libs/workspace';
import { explainCall } from './index.js';

const starter = await readSources('fixtures/starter');
const { workspace } = compileWorkspace({
  ...starter,
  'workspace.yaml': starter['workspace.yaml']
    .replace('destructive: true', 'dedupe: { by: args.body.order_id, window: 10m }')
    .replace(
      'agents:',
      'agents:\n  browser: { tools: ["*"], visible_when: tool.read_only }\n  intern: { tools: ["*"] }',
    )
    .concat(
      '\nlimits:\n  - { tool: shop.createRefund, sum: args.body.amount, max: 20000, window: day, per: workspace }',
    )
    .concat('\n  - { tool: "shop.c*", max: 9, window: hour, per: agent }'),
  'policies/more.cedar': `@id("overflows")
    forbid (principal == Agent::"intern", action == Action::"shop.createRefund", resource)
    when { context.args.body.amount * 9007199254740991 < 0 };`,
});

const explain = (agent, body, tool = 'shop__createRefund') =>
  explainCall({ ...workspace, version: 1 }, { agent, tool, args: { body: { order_id: 'o1', ...body } } });

it('tells each policy and limit of a call that is allowed or held', async () => {
  expect(await explain('support', { amount: 5000 })).toMatchObject({
    decision: 'allow',
    policies: ['support-uses-shop'],
    inScope: [
      { id: 'support-uses-shop', effect: 'permit', result: 'matched' },
      { id: 'large-refunds', effect: 'forbid', approvers: 'finance', result: 'not_matched' },
    ],
    limits: [
      { max: 20000, adds: '5000', neverFits: false },
      { max: 9, adds: '1', neverFits: false },
    ],
    dedupeBy: 'args.body.order_id',
  });
  expect(await explain('support', { amount: 20001 })).toMatchObject({
    decision: 'hold',
    approvers: ['finance'],
    inScope: [{ result: 'matched' }, { result: 'matched' }],
    limits: [{ neverFits: true }, { neverFits: false }],
  });
});

it('tells a missing permit from a policy that fails', async () => {
  expect(await explain('intern', { amount: 1 })).toMatchObject({
    decision: 'deny',
    reason: expect.stringContaining('No policy permits'),
    limits: [],
  });
  const { decision, inScope } = await explain('intern', { amount: 4000 });
  expect(decision).toBe('deny');
  expect(inScope).toContainEqual(
    expect.objectContaining({
      id: 'overflows',
      result: 'failed',
      detail: expect.stringContaining('overflow'),
    }),
  );
});

it('tells arguments that do not fit from those that a limit cannot count', async () => {
  expect(await explain('support', { amount: 'all' })).toMatchObject({
    decision: 'invalid',
    reason: expect.stringContaining('body.amount'),
    inScope: undefined,
  });
  expect(await explain('support', {})).toMatchObject({
    decision: 'invalid',
    reason: expect.stringContaining('A limit adds up'),
    inScope: { length: 2 },
  });
});

it.each([
  ['reporter', undefined, /None of the "tools" of reporter/],
  ['browser', undefined, /"visible_when" of browser.*tool.read_only/],
  ['support', 'shop.createRefnd', /no tool.*Did you mean `shop.createRefund`/],
])('tells why a tool is hidden from %s', async (agent, tool, reason) => {
  expect(await explain(agent, {}, tool)).toMatchObject({
    decision: 'hidden',
    reason: expect.stringMatching(reason),
    inScope: undefined,
  });
});
