import { support, uncheckedSnapshotOf } from '../../../test/support/policies.js';
import { isModelVisible, visibleTools, visibleWhenProblem } from './index.js';

const snapshot = uncheckedSnapshotOf([]);

it.each([
  [{ tools: [] }, []],
  [{ tools: ['shop'] }, []],
  [{ tools: ['shop.get*', 'wiki.search'] }, ['shop.getOrder', 'wiki.search']],
  [{ tools: ['shop.*'], visibleWhen: 'tool.read_only' }, ['shop.getOrder']],
  [{ visibleWhen: "glob('create*', tool.name) && 'support' in agent.groups" }, ['shop.createRefund']],
  [{ visibleWhen: "workspace.env == 'test'" }, []],
  [{ visibleWhen: "tool.tags[0] != 'admin'" }, ['shop.getOrder']],
  [{ visibleWhen: 'tool.id' }, []],
  [{ visibleWhen: 'true &&' }, []],
])('an agent with %j sees %j', (changes, ids) => {
  expect([...visibleTools(snapshot, { ...support, ...changes })].map(({ id }) => id)).toEqual(ids);
});

it("works out an agent's tools once for each snapshot", () => {
  const agent = { ...support, visibleWhen: 'tool.read_only' };
  expect(visibleTools(snapshot, agent)).toBe(visibleTools(snapshot, agent));
  expect(visibleTools({ ...snapshot }, agent)).not.toBe(visibleTools(snapshot, agent));
});

it.each([
  ["tool.tags[5] == 'a'", undefined],
  ['tool.readonly', expect.stringContaining('no field `readonly`')],
  ['tool.id', expect.stringContaining('true or false')],
  ['tool.id > 1', expect.stringContaining('Wrong types')],
])('checks %s ahead of use', (expression, problem) => {
  expect(visibleWhenProblem(expression)).toEqual(problem);
});

it.each([
  [['gpt-*'], 'gpt-5', true],
  [['gpt-*'], 'my-gpt-5', false],
  [['gpt-4.1'], 'gpt-421', false],
  [[], 'gpt-5', false],
  [undefined, 'gpt-5', false],
])('an agent with models %j and the name %s', (models, name, isVisible) => {
  expect(isModelVisible({ ...support, models }, name)).toBe(isVisible);
});
