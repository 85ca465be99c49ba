import { type Agent, type CompiledWorkspace, partsOfName, standInOf, type Tool } from '#libs/contracts';
import { compileAgent } from './agents.js';
import type { Catalog } from './models.js';
import { compilePeople } from './people.js';
import { AgentTemplateSection } from './schema/agent.js';
import { compileSignIn } from './sign-in.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

type Roster = Pick<
  CompiledWorkspace,
  'agents' | 'agentTemplates' | 'signIn' | 'people' | 'approvalLifetimeMs'
>;

/** Who may call, who may approve, and how either signs in. */
export function compileRoster(root: Place, tools: Tool[] | undefined, catalog: Catalog): Roster {
  const signIn = compileSignIn(root.at('sign_in'));
  const [listed, templated] = [root.at('agents'), root.at('agent_templates')];
  const agents = listed.keys.map((name) => compileAgent(name, listed.at(name), tools, catalog));
  const agentTemplates = templated.keys.map((name) => ({
    ...compileAgent(name, templated.at(name), tools, catalog),
    members: draftOf(templated.at(name), AgentTemplateSection).members ?? [],
  }));
  for (const { name } of agents) {
    const template = templated.keys.find((each) => each === name || each === partsOfName(name)?.stem);
    if (template) listed.keyOf(name).problem(`this name belongs to the agent template "${template}"`);
  }
  checkSubjects(listed, agents);
  const roster = { agents, ...compilePeople(root, agents, signIn) };
  if (root.at('sign_in').value === undefined) {
    const needing = [
      ...templated.keys.map((name) => templated.keyOf(name)),
      ...agents.flatMap(({ name, subjects }) => (subjects ? listed.at(name, 'subjects') : [])),
    ];
    for (const place of needing) place.problem('needs "sign_in", which names the issuer');
  }
  return { ...roster, ...(signIn && { signIn }), ...(agentTemplates.length > 0 && { agentTemplates }) };
}

function checkSubjects(section: Place, agents: Agent[]): void {
  const holders = new Map<string, string>();
  for (const { name, subjects = [] } of agents) {
    subjects.forEach((subject, index) => {
      const holder = holders.get(subject) ?? name;
      if (holder !== name) section.at(name, 'subjects', index).problem(`is also a subject of ${holder}`);
      holders.set(subject, holder);
    });
  }
}

/** The roster as policies and notices are checked against it: each template is an agent, and the issuer's groups are people. */
export function castOf({ agents, agentTemplates = [], people = [], signIn }: Roster) {
  const signingIn = signIn?.admin?.approvers.map(({ group }) => ({ name: group, groups: [group] })) ?? [];
  return {
    agents: [...agents, ...agentTemplates.map((each) => ({ ...each, name: standInOf(each.name) }))],
    people: [...people, ...signingIn],
  };
}
