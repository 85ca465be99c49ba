import { argumentProblems, trespassesOf, withPins } from '#libs/arguments';
import { authorize, visibleTools } from '#libs/authz';
import {
  type Allowance,
  type ApprovalRule,
  type Call,
  type Decision,
  type ErrorBody,
  errorBody,
  merged,
  type Snapshot,
  type Tool,
} from '#libs/contracts';
import { isWatched } from '#libs/effects';
import type { JsonObject } from '#libs/json';
import { buildRequest, UnsendableArguments } from '#libs/openapi';
import { actingAgentOf, connectionOf, toolOf } from '#libs/route';
import { type Share, sharesOf } from './limits.js';
import { bindingsOf, type CallBindings, digestOf, keyOf, Unmeasurable } from './measure.js';
import { needsDecision, undecidedReason } from './risk-gate.js';

/** The agent's rate limit, where the call counts against it. Past that limit, no other ruling stands. */
interface Counted {
  requestsPerMinute?: number;
}

interface Allowed extends Counted {
  kind: 'allowed';
  decision: Allowance;
  /** As they were judged and are to be sent, with any pinned values. */
  args: JsonObject;
  shares: Share[];
}

/** It may go ahead once each of `rules` is approved. */
export interface Held extends Omit<Allowed, 'kind'> {
  kind: 'held';
  rules: ApprovalRule[];
  policiesIfApproved: string[];
}

export type Cleared = Allowed | Held;
export type Ruling =
  Cleared | (Counted & { kind: 'refused'; decision: Decision; args: JsonObject; error: ErrorBody });

/** Policy's checks, in order. What it allows is then claimed and enqueued by one script. */
export function decide(
  snapshot: Snapshot,
  call: Pick<Call, 'agent' | 'work' | 'keyEnv' | 'tool' | 'idempotencyDigest'>,
  given: JsonObject,
): Ruling {
  const basis = { snapshotVersion: snapshot.version, policies: [], decidedAt: Date.now() };
  let args = given;
  const counted: Counted = {};
  const refused = (decision: Decision, error: ErrorBody): Ruling => ({
    kind: 'refused',
    decision,
    args,
    error,
    ...counted,
  });

  // 1. Resolve. The workspace may have changed since edge let the key in.
  const agent = actingAgentOf(snapshot, call);
  if (!agent || call.keyEnv !== snapshot.env) {
    return refused(
      basis,
      errorBody('unauthorized', 'This key no longer belongs to an agent of this workspace.'),
    );
  }
  const tool = toolOf(snapshot, call.tool);

  // 2. Visibility. A hidden tool and a missing one share this branch, so nothing tells them apart.
  if (!tool || !visibleTools(snapshot, agent).has(tool)) {
    return refused(
      basis,
      errorBody('unknown_tool', 'There is no such tool. List the tools, and call one of those.'),
    );
  }
  const { id, readOnly, destructive } = tool;
  const connection = connectionOf(snapshot, tool);
  const watched = isWatched({ tool, connection }) || undefined;
  const resolved = merged(basis, { tool: { id, tier: connection.tier, readOnly, destructive, watched } });

  // 3. Arguments. From here on they hold the pinned values, so all that follows sees what would be sent.
  const pinned = withPins(tool, given);
  const trespasses = trespassesOf(tool, given);
  const problems = trespasses.length > 0 ? trespasses : problemsWith(tool, pinned);
  if (problems.length > 0) {
    return refused(
      resolved,
      errorBody('invalid_arguments', `Correct the arguments and call again: ${problems.join('; ')}.`),
    );
  }
  args = pinned;

  // 4. Rate limit. From here on the call counts, whatever becomes of it.
  counted.requestsPerMinute = agent.requestsPerMinute;

  // 5. The risk gate, which no policy or approval lifts, and then Cedar.
  if (needsDecision(snapshot.env, connection, tool))
    return refused(resolved, errorBody('policy_denied', undecidedReason(tool)));
  const verdict = authorize(snapshot, agent, tool, args);
  const decision = { ...resolved, policies: verdict.policies };
  if (verdict.kind === 'deny') {
    const message = `${verdict.reason} The same call will be denied again, so tell the user.`;
    return refused(decision, errorBody('policy_denied', message));
  }

  // 6. What the call would claim, and add to running totals.
  let allowed: Allowed;
  try {
    const bindings = bindingsOf(agent.opener ?? agent, args);
    const dedupe = call.idempotencyDigest === undefined ? dedupeOf(tool, bindings) : undefined;
    allowed = {
      kind: 'allowed',
      decision: merged(decision, { dedupe }),
      args,
      shares: sharesOf(snapshot, tool, bindings),
      ...counted,
    };
  } catch (error) {
    if (!(error instanceof Unmeasurable)) throw error;
    return refused(
      decision,
      errorBody('invalid_arguments', `${error.message}. Correct this and call again.`),
    );
  }
  if (verdict.kind === 'allow') return allowed;
  const { rules } = verdict;
  return {
    ...allowed,
    kind: 'held',
    rules,
    policiesIfApproved: authorize(snapshot, agent, tool, args, rules).policies,
  };
}

function dedupeOf({ id, dedupe }: Tool, bindings: CallBindings): Decision['dedupe'] {
  return (
    dedupe && { ...dedupe, digest: digestOf([id, keyOf(dedupe.by, bindings, 'Repeats are recognised by')]) }
  );
}

function problemsWith(tool: Tool, args: JsonObject): string[] {
  const problems = argumentProblems({ inputSchema: tool.withheld?.schema ?? tool.inputSchema }, args);
  if (problems.length > 0 || !tool.operation || tool.graphql) return problems;
  try {
    buildRequest(tool.operation, args);
    return [];
  } catch (error) {
    if (error instanceof UnsendableArguments) return [error.message];
    throw error;
  }
}
