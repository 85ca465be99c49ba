import { matchesGlob } from '#libs/authz';
import {
  AGENT_SLOT,
  type Agent,
  agentIn,
  type CompiledWorkspace,
  forAgent,
  type GrantOwner,
  isPerAgent,
} from '#libs/contracts';
import type { Place } from './yaml/place.js';

type Holders = Pick<CompiledWorkspace, 'connections' | 'providers' | 'notices'>;

/** Each name as it is written, which may be per agent. */
function writtenIn({ connections, providers = [], notices = [] }: Holders): string[] {
  const signing = notices.flatMap((to) => (to.target === 'slack' ? { secret: to.signingSecret } : []));
  const holders = [
    ...connections.flatMap(({ auth, webhook }) => [auth, webhook]),
    ...providers,
    ...notices,
    ...signing,
  ];
  return [...new Set(holders.flatMap((holder) => holder?.secret ?? []))];
}

export function secretPatternsOf(workspace: Holders): string[] {
  return writtenIn(workspace).filter(isPerAgent);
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
  const names = writtenIn(workspace).flatMap((written) =>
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

/** No agent's name, listed or yet to be made, may turn a per-agent secret into some other secret. */
export function checkSecretPatterns(root: Place, workspace: Holders): void {
  const written = writtenIn(workspace);
  const places = ['connections', 'providers'].flatMap((section) =>
    root.at(section).keys.map((name) => root.at(section, name, 'auth', 'secret')),
  );
  for (const pattern of written.filter(isPerAgent)) {
    const other = written.find((each) => each !== pattern && canMeet(pattern, each));
    if (other !== undefined)
      places
        .find(({ value }) => value === pattern)
        ?.problem(`for some agent's name this would be the same secret as ${other}; rename one of the two`);
  }
}

function canMeet(pattern: string, other: string): boolean {
  if (!isPerAgent(other)) return agentIn(pattern, other) !== undefined;
  const [ours, theirs] = [pattern.split(AGENT_SLOT), other.split(AGENT_SLOT)];
  const longer = (side: number): string =>
    [ours[side] ?? '', theirs[side] ?? ''].reduce((a, b) => (a.length > b.length ? a : b));
  // If any name fits both, one with the longer start and the longer end does.
  const name = `${longer(0)}a${longer(1)}`;
  return agentIn(pattern, name) !== undefined && agentIn(other, name) !== undefined;
}
