import { agentIn, type CompiledWorkspace, isPerAgent } from '#libs/contracts';
import { agentOf, writtenSecretsOf } from '#libs/route';

/** What a gateway holds for a workspace that the workspace no longer has a use for. */
export interface Leftovers {
  keys: { id: string; agent: string }[];
  secrets: string[];
}

export function leftoversOf(workspace: CompiledWorkspace, held: Leftovers): Leftovers {
  const written = writtenSecretsOf(workspace);
  const exists = (agent: string | undefined): boolean =>
    agent !== undefined && Boolean(agentOf(workspace, agent));
  const isNamed = (name: string): boolean =>
    written.some((each) => (isPerAgent(each) ? exists(agentIn(each, name)) : each === name));
  return {
    keys: held.keys.filter(({ agent }) => !exists(agent)),
    secrets: held.secrets.filter((name) => !isNamed(name)),
  };
}
