import { differencesBetween } from './differences.js';

const base = {
  format: 1,
  workspace: 'acme',
  env: 'test',
  connections: [],
  tools: [],
  agents: [],
  policies: [],
};
const between = (before, after) => differencesBetween({ ...base, ...before }, { ...base, ...after });

it('finds nothing between equals', () => {
  const some = { connections: [{ name: 'shop', headers: { a: 'b' } }], limits: [{ max: 1 }] };
  expect(between(some, some)).toEqual([]);
});

it('shows that a header, a parameter or a webhook’s URL changed, and not its value', () => {
  const holding = (value) => ({
    connections: [
      { name: 'a', headers: { 'x-key': value } },
      { name: 'b', headers: {}, auth: { scheme: 'oauth2', params: { assertion: value } } },
    ],
    providers: [{ name: 'c', headers: { 'x-key': value } }],
    notices: [{ name: 'd', target: 'webhook', url: `https://hooks.example/${value}?token=${value}` }],
  });
  const found = between(holding('CANARY-1'), holding('CANARY-2'));
  expect(found.map(({ name }) => name)).toEqual([
    'connections a',
    'connections b',
    'providers c',
    'notices d',
  ]);
  expect(JSON.stringify(found)).not.toContain('CANARY');
});

it('shows a new order, a list with no names, and a section that it has never heard of', () => {
  const [a, b] = [{ match: 'a*' }, { match: 'ab' }];
  const found = between(
    { models: [a, b], limits: [{ max: 1 }], budgetAlerts: [80] },
    { models: [b, a], limits: [{ max: 2 }], later: 5 },
  );
  expect(found.map(({ name, kind }) => `${name} ${kind}`)).toEqual([
    'the order of models changed',
    'limits changed',
    'budgetAlerts removed',
    'later added',
  ]);
  expect(found[1].diff).toBe('- - max: 1\n+ - max: 2');
});

it('bounds each diff and their number, and still names every difference', () => {
  const policies = Array.from({ length: 300 }, (_, at) => ({ id: `p${at}`, text: 'line\n'.repeat(200) }));
  const found = between({}, { policies });
  expect(found).toHaveLength(300);
  expect(found.filter(({ diff }) => diff)).toHaveLength(200);
  expect(found[0].diff.split('\n').slice(120)).toEqual(['  … 82 more lines']);
});
