import { LRUCache } from 'lru-cache';
import {
  accountIdOf,
  type Agent,
  type CompiledWorkspace,
  type KeyRecord,
  oncePer,
  partsOfName,
  type SignedIn,
  standInOf,
  UNLISTED,
} from '#libs/contracts';

type Roster = Pick<CompiledWorkspace, 'agents' | 'agentTemplates'>;

const indexOf = oncePer(({ agents, agentTemplates = [] }: Roster) => ({
  named: new Map(agents.map((agent) => [agent.name, agent])),
  bySubject: new Map(agents.flatMap((agent) => agent.subjects?.map((each) => [each, agent] as const) ?? [])),
  templates: new Map(agentTemplates.map((template) => [template.name, template])),
  // Kept, because much is worked out once for each agent.
  made: new LRUCache<string, Agent>({ maxSize: 10_000, sizeCalculation: () => 1 }),
}));

/** A person's agent is stored nowhere. Its name says all that is needed to make it from its template. */
export function agentOf(roster: Roster, name: string): Agent | undefined {
  const { named, made, templates } = indexOf(roster);
  const known = named.get(name) ?? made.get(name);
  if (known) return known;
  const parts = partsOfName(name);
  const template = parts && templates.get(parts.stem);
  if (!template) return undefined;
  const { members, ...terms } = template;
  const seesAs = template.visibleWhen?.includes('agent') ? undefined : template;
  const agent = { ...terms, name, owner: `${UNLISTED}-${parts.accountId}`, seesAs };
  made.set(name, agent);
  return agent;
}

/** The agent that lists this subject, or else their own from the first template for one of their groups. */
export function agentOfBearer(roster: Roster, signedIn: SignedIn, groups: string[]): Agent | undefined {
  const listed = indexOf(roster).bySubject.get(signedIn.subject);
  if (listed) return listed;
  const template = roster.agentTemplates?.find(({ members }) =>
    members.some((each) => groups.includes(each)),
  );
  return template && agentOf(roster, `${template.name}-${accountIdOf(signedIn)}`);
}

/** A key from a login lasts no longer than the issuer, or the place in `subjects`, that gave it. */
export function isStillTrusted(
  { signedIn, agent }: Pick<KeyRecord, 'signedIn' | 'agent'>,
  workspace: CompiledWorkspace,
): boolean {
  if (!signedIn) return true;
  const { named, bySubject } = indexOf(workspace);
  const isListed = !named.has(agent) || bySubject.get(signedIn.subject)?.name === agent;
  return signedIn.issuer === workspace.signIn?.issuer && isListed;
}

/** For an imagined call, in which a template's name means any one of its agents. */
export function imaginedAgentOf(roster: Roster, name: string): Agent | undefined {
  return agentOf(roster, name) ?? agentOf(roster, standInOf(name));
}

/** What someone may have meant by an unknown agent. */
export function agentNamesOf({ agents, agentTemplates = [] }: Roster): string[] {
  return [...agents, ...agentTemplates].map(({ name }) => name);
}
