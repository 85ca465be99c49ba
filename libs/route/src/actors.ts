import { LRUCache } from 'lru-cache';
import {
  type Actor,
  type Agent,
  type CompiledWorkspace,
  oncePer,
  type Opener,
  type Work,
} from '#libs/contracts';
import { agentOf, agentOfBearer, isStillTrusted } from './agents.js';

const VIEWS_PER_OPENER_MAX = 1000;

// Stands for an opener who has no agent. Their workers can work on the case, and call nothing.
const NOBODY: Agent = { name: '', groups: [], tools: [] };

const viewsOf = oncePer<Agent, LRUCache<string, Agent>>(
  () => new LRUCache({ maxSize: VIEWS_PER_OPENER_MAX, sizeCalculation: () => 1 }),
);

/**
 * The agent that a key or a call acts as. A worker is made anew for each call, from its binding and its opener
 * as that now stands. Nothing is worked out or kept for one worker: all that cost anything are shared.
 */
export function actingAgentOf(workspace: CompiledWorkspace, { agent, work }: Actor): Agent | undefined {
  if (!work) return agentOf(workspace, agent);
  const opener = openerOf(workspace, work.opener);
  if (!opener) return undefined;
  const name = agent.startsWith(`worker-${work.caseId}-`) ? workerStandInOf(work) : agent;
  return { ...viewOf(opener, work), name, models: work.models, work, seesAs: sharedViewOf(opener, work) };
}

/** The name that policies know all of a binding's ephemeral workers by. */
export function workerStandInOf({ definition, binding }: Pick<Work, 'definition' | 'binding'>): string {
  return `worker-${definition}-${binding}`;
}

function openerOf(workspace: CompiledWorkspace, { agent, signedIn, groups = [] }: Opener): Agent | undefined {
  if (agent === undefined) return NOBODY;
  if (!isStillTrusted({ agent, signedIn }, workspace)) return undefined;
  // The issuer cannot be asked again, but the groups that it gave then must still lead to this agent.
  if (signedIn && groups.length > 0 && agentOfBearer(workspace, signedIn, groups)?.name !== agent)
    return undefined;
  return agentOf(workspace, agent);
}

function viewOf(opener: Agent, { tools }: Work): Agent {
  return { ...opener, tools, visibleWhen: undefined, opener };
}

function sharedViewOf(opener: Agent, work: Work): Agent {
  const seer = opener.seesAs ?? opener;
  const [views, key] = [viewsOf(seer), JSON.stringify(work.tools)];
  let view = views.get(key);
  if (!view) views.set(key, (view = viewOf(seer, work)));
  return view;
}
