import { formatProblem } from '#libs/contracts';
import { modelOf, secretNamesOf } from '#libs/route';
import { compileWorkspace } from './index.js';

const PROVIDER = 'p: { dialect: openai, base_url: "https://models.example/v1/", auth: { secret: KEY } }';

function compile({ provider = PROVIDER, models = ['{ match: m, provider: p }'], agent = '{}', top = '' }) {
  const yaml = `version: 1\nworkspace: acme\nproviders: { ${provider} }\nmodels: [${models.join()}]\nagents: { a: ${agent} }\n${top}`;
  const { workspace, problems, warnings } = compileWorkspace({
    'workspace.yaml': yaml,
    'policies/all.cedar': 'permit (principal, action == Action::"call_model", resource);',
  });
  return { workspace, findings: [...problems, ...warnings].map(formatProblem) };
}
const entry = (more) => ({ models: [`{ match: m, provider: p, ${more} }`] });

it('reads money exactly, however it is written', () => {
  const { workspace, findings } = compile({
    ...entry(
      'price: { input: 0.10, output: 1e1, cache_read: 0.000001 }, ceilings: { media: { fee_usd: 0.07 } }',
    ),
    agent: '{ models: [m], budget_usd_month: 0, key_budget_usd_month: 19.99 }',
    top: 'budget_usd_month: 999999999.999999',
  });
  expect(findings).toEqual([]);
  expect(workspace).toMatchObject({
    budgetMicroUsd: 999_999_999_999_999,
    agents: [{ budgetMicroUsd: 0, keyBudgetMicroUsd: 19_990_000 }],
    providers: [{ baseUrl: 'https://models.example/v1' }],
    models: [
      {
        price: { input: 100_000, output: 10_000_000, cacheRead: 1, cacheWrite: 100_000 },
        ceilings: { media: { feeMicroUsd: 70_000 } },
      },
    ],
  });
  expect(secretNamesOf(workspace)).toEqual(['KEY']);
});

it('routes an exact name or alias first, and else by the first glob', () => {
  const models = ['"a-*"', '"*"', 'a-1, aliases: [a-best]'].map(
    (match) => `{ provider: p, match: ${match} }`,
  );
  const { workspace } = compile({ models });
  const routed = ['a-1', 'a-best', 'a-2', 'b'].map((name) => modelOf(workspace, name));
  expect(routed.map(({ name, entry }) => `${name} ${entry.match}`)).toEqual([
    'a-1 a-1',
    'a-1 a-1',
    'a-2 a-*',
    'b *',
  ]);
});

it.each([
  [/provider: there is no provider "q"/, { models: ['{ match: m, provider: q }'] }],
  [/models\[1\].match: "m" is given twice/, { models: Array(2).fill('{ match: m, provider: p }') }],
  [/aliases: an alias stands for one model/, { models: ['{ match: "m*", provider: p, aliases: [x] }'] }],
  [/fallbacks\[0\]: no model entry matches "x"/, entry('fallbacks: [x]')],
  [/price.input: must have at most six decimal places/, entry('price: { input: 0.0000001 }')],
  [/price.input: must be at least 0/, entry('price: { input: -1 }')],
  [/price.input: expected an amount in USD/, entry('price: { input: $3 }')],
  [/price.input: is missing/, entry('price: { output: 3 }')],
  [/ceilings.media: give input_tokens/, entry('ceilings: { media: {} }')],
  [/did you mean "media"/, entry('ceilings: { medai: { input_tokens: 1 } }')],
  [/budget_usd_month: expected an amount in USD/, { agent: '{ budget_usd_month: }' }],
  [/"x-\*" matches no model/, { agent: '{ models: ["x-*"] }' }],
  [/\/v1\/v1\/messages/, { provider: PROVIDER.replace('openai', 'anthropic') }],
  [
    /already carries the secret/,
    { provider: PROVIDER.replace('auth:', 'headers: { Authorization: x }, auth:') },
  ],
])('says %s', (cause, parts) => {
  expect(compile(parts).findings).toEqual([expect.stringMatching(cause)]);
});
