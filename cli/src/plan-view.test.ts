import { describePlan } from './plan-view.js';

it('fits a comment, and never cuts what cannot be undone', () => {
  const differences = Array.from({ length: 200 }, (_, at) => ({
    name: `agents a${at}`,
    kind: 'changed',
    diff: '+ x\n'.repeat(120),
  }));
  const leftovers = { keys: [{ id: 'key_1', agent: 'gone' }], secrets: ['OLD'] };
  const plan = { workspace: 'acme', running: { version: 2 }, changed: true, differences, leftovers };
  const text = describePlan(plan, { sealed: [], prune: true });
  expect(text.length).toBeLessThan(60_000);
  expect(text).toMatch(
    /^.*\n- would revoke key_1 of agent gone\n- would delete secret OLD\n[^]*\d+ more differences, which --json lists\.$/,
  );
  expect(describePlan(plan, { sealed: [] })).not.toMatch(/revoke|delete/);
});
