import type { Applied } from '#libs/admin';
import { agentIn, forAgent } from '#libs/contracts';
import type { Environment } from '#libs/runtime';

/**
 * The environment variable that holds each secret. A shell cannot export GITHUB_ci-bot, so for a listed
 * agent GITHUB_ci_bot or GITHUB_CI_BOT does too, unless another agent or secret could be meant by it.
 */
export function secretVariablesOf(
  { secrets, secretPatterns, agents }: Pick<Applied, 'secrets' | 'secretPatterns' | 'agents'>,
  env: Environment,
): Map<string, string> {
  const spellings = [
    ...secretPatterns.flatMap((pattern) =>
      agents.map((agent) => {
        const plain = agent.replaceAll('-', '_');
        return [agent, plain, plain.toUpperCase()].map((each) => forAgent(pattern, each));
      }),
    ),
    ...secrets.map((name) => [name]),
  ];
  const meanings = new Map<string, Set<string>>();
  for (const each of spellings) {
    for (const variable of each)
      meanings.set(variable, (meanings.get(variable) ?? new Set()).add(each[0] ?? ''));
  }
  const isSet = (variable: string): boolean => Object.hasOwn(env, variable) && Boolean(env[variable]);
  const variables = new Map<string, string>();
  for (const [name = '', ...others] of spellings) {
    const variable = [name, ...others.filter((other) => meanings.get(other)?.size === 1)].find(isSet);
    if (variable !== undefined) variables.set(name, variable);
  }
  // An agent that is made from a template is not listed, so only its exact name tells.
  for (const variable of Object.keys(env).filter((each) => isSet(each) && !meanings.has(each))) {
    if (secretPatterns.some((pattern) => agentIn(pattern, variable))) variables.set(variable, variable);
  }
  return variables;
}
