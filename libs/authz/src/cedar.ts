import { randomUUID } from 'node:crypto';
import cedar from '@cedar-policy/cedar-wasm/nodejs';
import { type Agent, oncePer, type Snapshot, type Tool } from '#libs/contracts';
import { approximate, type JsonObject } from '#libs/json';

export type Verdict =
  | { kind: 'allow'; policies: string[] }
  /** `reason` is written for the agent. */
  | { kind: 'deny'; policies: string[]; reason: string };

const policySetOf = oncePer((snapshot: Snapshot) => {
  const id = randomUUID();
  cedar.preparsePolicySet(id, {
    staticPolicies: Object.fromEntries(snapshot.policies.map((each) => [each.id, each.text])),
  });
  return id;
});

/** Does ahead of the first call whatever work a snapshot's policies need. */
export function preparePolicies(snapshot: Snapshot): void {
  policySetOf(snapshot);
}

export function authorize(snapshot: Snapshot, agent: Agent, tool: Tool, args: JsonObject): Verdict {
  const principal = { type: 'Agent', id: agent.name };
  const action = { type: 'Action', id: tool.id };
  const resource = { type: 'Tool', id: tool.id };
  const answer = cedar.statefulIsAuthorized({
    principal,
    action,
    resource,
    context: { args: approximate(args) as cedar.CedarValueJson, approved: false },
    preparsedPolicySetId: policySetOf(snapshot),
    entities: [
      { uid: principal, attrs: {}, parents: agent.groups.map((id) => ({ type: 'Group', id })) },
      { uid: action, attrs: {}, parents: [{ type: 'Action', id: 'call_tool' }] },
      { uid: resource, attrs: {}, parents: [{ type: 'Connection', id: tool.connection }] },
    ],
  });
  // Cedar skips a policy that errors, so a broken forbid could let this through.
  if (answer.type === 'failure' || answer.response.diagnostics.errors.length > 0) {
    return { kind: 'deny', policies: [], reason: 'A policy could not be evaluated.' };
  }
  const policies = answer.response.diagnostics.reason;
  return answer.response.decision === 'allow'
    ? { kind: 'allow', policies }
    : { kind: 'deny', policies, reason: 'Policy does not allow this call.' };
}
