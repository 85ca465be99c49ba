import { matchesGlob } from '#libs/cel';
import { type Agent, type CompiledWorkspace, forAgent, type GrantOwner, isPerAgent } from '#libs/contracts';

export type SecretHolders = Pick<CompiledWorkspace, 'connections' | 'providers' | 'notices'>;

/** Each name as it is written, which may be per agent. */
export function writtenSecretsOf({ connections, providers = [], notices = [] }: SecretHolders): string[] {
  const signing = notices.flatMap((to) => (to.target === 'slack' ? { secret: to.signingSecret } : []));
  const holders = [
    ...connections.flatMap(({ auth, webhook, trustedWorker }) => [
      auth,
      webhook,
      { secret: trustedWorker?.signingKey },
    ]),
    ...providers,
    ...notices,
    ...signing,
  ];
  return [...new Set(holders.flatMap((holder) => holder?.secret ?? []))];
}

export function secretPatternsOf(workspace: SecretHolders): string[] {
  return writtenSecretsOf(workspace).filter(isPerAgent);
}

/** The secrets that must be set. One that is per agent counts for each listed agent that could use it. */
export function secretNamesOf(workspace: CompiledWorkspace): string[] {
  const { connections, providers = [], agents } = workspace;
  const usersOf = (pattern: string): Agent[] => [
    ...connections.flatMap(({ name, auth }) => (auth?.secret === pattern ? callersOf(workspace, name) : [])),
    ...(providers.some(({ secret }) => secret === pattern)
      ? agents.filter(({ models }) => models?.length)
      : []),
  ];
  const names = writtenSecretsOf(workspace).flatMap((written) =>
    isPerAgent(written) ? usersOf(written).map(({ name }) => forAgent(written, name)) : written,
  );
  return [...new Set(names)];
}

/** The logins that the listed agents need. */
export function loginsOf(workspace: CompiledWorkspace): GrantOwner[] {
  return workspace.connections.flatMap(({ name: connection, auth }) => {
    if (auth?.scheme !== 'oauth2' || !auth.login) return [];
    return auth.perAgent
      ? callersOf(workspace, connection).map(({ name: agent }) => ({ connection, agent }))
      : [{ connection }];
  });
}

function callersOf({ agents, tools }: CompiledWorkspace, connection: string): Agent[] {
  const ids = tools.filter((tool) => tool.connection === connection).map(({ id }) => id);
  return agents.filter((agent) => agent.tools.some((glob) => ids.some((id) => matchesGlob(glob, id))));
}
