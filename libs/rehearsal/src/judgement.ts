import { type Disposition, dryRun, type ImaginedCall, type Ruling } from '#libs/admission';
import { matchesGlob, matchesTool } from '#libs/authz';
import { type Snapshot, sponsorOf, suggestion } from '#libs/contracts';
import { agentOf, toolOf } from '#libs/route';

export interface Judgement {
  decision: Disposition;
  /** The deciding ones. */
  policies: string[];
  /** The groups that must approve a hold, in order. */
  approvers: string[];
  /** Written for an operator, so it may name what is hidden from the agent. */
  reason?: string;
}

export async function judge(
  snapshot: Snapshot,
  call: ImaginedCall,
): Promise<{ judgement: Judgement; ruling: Ruling }> {
  const { disposition: decision, ruling } = await dryRun(snapshot, call);
  const approvers = distinct(ruling.kind === 'held' ? ruling.rules.map(({ group }) => group) : []);
  const refusal = ruling.kind === 'refused' ? ruling.error.message : undefined;
  const reason = decision === 'hidden' ? whyHidden(snapshot, call) : refusal;
  return { ruling, judgement: { decision, policies: ruling.decision.policies, approvers, reason } };
}

export function distinct(groups: string[]): string[] {
  return [...new Set(groups)].sort();
}

function whyHidden(snapshot: Snapshot, call: ImaginedCall): string {
  const { work } = call;
  const [agent, tool] = [agentOf(snapshot, sponsorOf(call)), toolOf(snapshot, call.tool)];
  if (!agent) return `There is no agent ${sponsorOf(call)}.`;
  if (!tool)
    return `There is no tool ${call.tool}.${suggestion(
      call.tool,
      snapshot.tools.map(({ id }) => id),
    )}`;
  if (work && !work.tools.some((glob) => matchesGlob(glob, tool.id)))
    return `None of the "tools" of binding ${work.binding}, ${JSON.stringify(work.tools)}, matches ${tool.id}.`;
  if (!agent.tools.some((glob) => matchesGlob(glob, tool.id)))
    return `None of the "tools" of ${agent.name}, ${JSON.stringify(agent.tools)}, matches ${tool.id}.`;
  if (!agent.tools.some((glob) => matchesTool(glob, tool)))
    return `${tool.id} arrived after the first lock file, so no glob matches it until ${agent.name} or a policy names it.`;
  return `The "visible_when" of ${agent.name} does not give true for ${tool.id}: ${agent.visibleWhen ?? ''}`;
}
