import { secretVariablesOf } from './secret-variables.js';

function variablesOf(agents, names, secrets = []) {
  const env = Object.fromEntries(names.map((name) => [name, 'value']));
  return Object.fromEntries(secretVariablesOf({ secrets, secretPatterns: ['GH_{agent}'], agents }, env));
}

it.each(['GH_ci-bot', 'GH_ci_bot', 'GH_CI_BOT'])("reads a listed agent's secret from %s", (name) => {
  expect(variablesOf(['ci-bot'], [name])).toEqual({ 'GH_ci-bot': name });
});

it('gives no agent a variable that could mean another, or a shared secret', () => {
  expect(
    variablesOf(['ci-bot', 'ci_bot', 'token'], ['GH_CI_BOT', 'GH_ci_bot', 'GH_TOKEN'], ['GH_TOKEN']),
  ).toEqual({
    GH_ci_bot: 'GH_ci_bot',
    GH_TOKEN: 'GH_TOKEN',
  });
});

it('takes only the exact name for an agent that is not listed', () => {
  expect(variablesOf([], ['GH_eng-1f', 'GH_ACTIONS', 'PATH'])).toEqual({ 'GH_eng-1f': 'GH_eng-1f' });
});
