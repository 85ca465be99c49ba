import type { z } from 'zod';
import { accountOf, type Agent, type AgentPage, type AgentView, partsOfName, Refusal } from '#libs/contracts';
import { agentOf } from '#libs/route';
import type { OverviewDeps, Running } from './deps.js';
import { type AgentsQuery, pageOf } from './input.js';
import { keysIn } from './keys.js';
import { monthOf } from './spend.js';

interface Holding {
  liveKeys: number;
  person?: string;
}

/** The listed agents, then people's. A person's is stored nowhere, so it is known by a key or a call this month. */
export async function agentsOf(
  deps: OverviewDeps,
  running: Running,
  query: z.infer<typeof AgentsQuery>,
): Promise<AgentPage> {
  const { workspace, snapshot } = running;
  const { agents, agentTemplates = [] } = snapshot;
  const holdings = await holdingsIn(deps, running);
  const callers =
    agentTemplates.length > 0
      ? await deps.usageSums.of({ workspace, month: monthOf(Date.now()) }, ['agent'])
      : [];
  const listed = agents.map(({ name }) => name).sort();
  const seen = [...holdings.keys(), ...callers.map(({ agent }) => agent)].sort();
  const known = [...new Set([...listed, ...seen])].flatMap((name) => agentOf(snapshot, name) ?? []);
  const { page, ...paged } = pageOf(known, query, ({ name, groups }) =>
    [name, ...groups, holdings.get(name)?.person].join(' '),
  );
  return {
    agents: await Promise.all(page.map((agent) => viewOf(deps, running, agent, holdings.get(agent.name)))),
    templates: agentTemplates.map((template) => ({ ...termsOf(template), members: template.members })),
    ...paged,
  };
}

export async function agentNamed(deps: OverviewDeps, running: Running, name: string): Promise<AgentView> {
  const agent = agentOf(running.snapshot, name);
  if (!agent) throw new Refusal('not_found', `Workspace ${running.workspace} has no such agent.`);
  return viewOf(deps, running, agent, (await holdingsIn(deps, running)).get(name));
}

async function holdingsIn(deps: OverviewDeps, running: Running): Promise<Map<string, Holding>> {
  const holdings = new Map<string, Holding>();
  for (const { agent, state, signedIn } of await keysIn(deps, running)) {
    const { liveKeys = 0, person } = holdings.get(agent) ?? {};
    holdings.set(agent, {
      liveKeys: liveKeys + Number(state === 'live'),
      person: signedIn?.name ?? signedIn?.subject ?? person,
    });
  }
  return holdings;
}

async function viewOf(
  { budgets }: OverviewDeps,
  running: Running,
  agent: Agent,
  holding?: Holding,
): Promise<AgentView> {
  const isListed = running.snapshot.agents.includes(agent);
  return {
    ...termsOf(agent),
    ...(isListed
      ? { owner: agent.owner }
      : { template: partsOfName(agent.name)?.stem, person: holding?.person }),
    liveKeys: holding?.liveKeys ?? 0,
    ...(await budgets.standingOf(running, accountOf('agent', agent.name))),
  };
}

function termsOf(agent: Agent) {
  const { name, groups, tools, models = [], budgetMicroUsd, keyBudgetMicroUsd } = agent;
  const { requestsPerMinute, tokensPerMinute } = agent;
  return {
    name,
    groups,
    tools,
    models,
    budgetMicroUsd,
    keyBudgetMicroUsd,
    requestsPerMinute,
    tokensPerMinute,
  };
}
