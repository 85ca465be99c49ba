import fc from 'fast-check';
import { formatProblem } from '#libs/contracts';
import { tillFiles } from '../../../test/support/limits.js';
import { compileWorkspace } from './index.js';

/** `refund` is on line 9, and `limits` start on line 11. */
function compile(limits, refund = '{}') {
  const yaml = `version: 1
workspace: acme
connections:
  till:
    target: open_api
    base_url: https://till.example
    spec: till.json
    tools:
      refund: ${refund}
limits:
${limits}`;
  const { workspace, problems } = compileWorkspace({ ...tillFiles('till', ''), 'workspace.yaml': yaml });
  return { workspace, problems: problems.map((each) => formatProblem(each).replace('workspace.yaml:', '')) };
}

/** One key to a line, from line 11: tool, sum, max, window, per. */
const limit = (changed = {}) => {
  const keys = {
    tool: 'till.refund',
    sum: 'args.body.amount',
    max: 100,
    window: 'day',
    per: 'agent',
    ...changed,
  };
  const lines = Object.entries(keys).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${value}`,
  );
  return `  - ${lines.join('\n    ')}\n`;
};

test('limits and dedupe compile, with their defaults', () => {
  const { workspace } = compile(
    limit({ sum: undefined, per: undefined, max: '2000.00' }),
    '{ dedupe: { by: args.body.order } }',
  );
  expect(workspace.limits).toEqual([{ tool: 'till.refund', max: 2000, window: 'day', per: 'workspace' }]);
  expect(workspace.tools.find(({ id }) => id === 'till.refund').dedupe).toEqual({
    by: 'args.body.order',
    windowMs: 86_400_000,
  });
  expect(compile('  # none yet').problems).toEqual([]);
});

test('any max of up to four places is taken as written', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^[1-9]\d{0,10}\.\d{1,4}$/), (max) => {
      expect(compile(limit({ max })).workspace.limits[0].max).toBe(Number(max));
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each([
  [{ tool: 'till.refnd' }, /^11:.*matches no tool; did you mean "till.refund"/],
  [{ tool: 'till__refund' }, /^11:.*matches no tool/],
  [{ sum: 'args.body.amont' }, /^12:.*has no argument body.amont; did you mean "amount"/],
  [{ sum: 'body.amount' }, /^12:.*no variable `body`/],
  [{ sum: 'args.body.amount +' }, /^12:/],
  [{ sum: '' }, /^12:.*expected text/],
  [{ max: -1 }, /^13:.*at least 0/],
  [{ max: '$2,000' }, /^13:.*expected a number/],
  [{ max: '1e12' }, /^13:.*at most 900000000000/],
  [{ max: '0.00001' }, /^13:.*four decimal places/],
  [{ max: '200000000000.00001' }, /^13:.*four decimal places/],
  [{ max: undefined }, /^11:.*max.*is missing/],
  [{ window: 'week' }, /^14:.*hour or day or month/],
  [{ per: 'agents' }, /^15:.*no variable `agents`/],
  [{ per: 'args.body.client' }, /^15:.*has no argument body.client/],
  [{ pre: 'agent' }, /^16:.*unknown key "pre"/],
])('%j is refused at its line', (changed, problem) => {
  expect(compile(limit(changed)).problems).toEqual([expect.stringMatching(problem)]);
});

test('one mistake in a limit hides no other', () => {
  const { problems } = compile(limit({ sum: 'args.body.amont', window: 'week' }) + limit({ tool: 'til.*' }));
  expect(problems.map((each) => parseInt(each))).toEqual([12, 14, 16]);
});

test.each([
  ['{ by: args.body.ordr }', /did you mean "order"/],
  ['{ by: args.body.order, window: 10 }', /with its unit/],
  ['{ by: args.body.order, window: 91d }', /from 1s to 90d/],
  ['{ window: 10m }', /by.*is missing/],
  ['args.body.order', /expected a mapping/],
])('dedupe: %s is refused at its line', (dedupe, problem) => {
  const { problems } = compile('', `{ dedupe: ${dedupe} }`);
  expect(problems).toEqual([expect.stringMatching(problem)]);
  expect(problems[0]).toMatch(/^9:/);
});
