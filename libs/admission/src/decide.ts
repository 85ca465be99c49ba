import { argumentProblems } from '#libs/arguments';
import { authorize, visibleTools } from '#libs/authz';
import {
  type Allowance,
  type Call,
  type Decision,
  type ErrorBody,
  errorBody,
  type Snapshot,
  type Tool,
} from '#libs/contracts';
import type { JsonObject } from '#libs/json';
import { buildRequest, UnsendableArguments } from '#libs/openapi';
import { agentOf, connectionOf, toolOf } from '#libs/route';

export type Ruling =
  { kind: 'allowed'; decision: Allowance } | { kind: 'refused'; decision: Decision; error: ErrorBody };

/** Policy's checks, in order. What it allows is then claimed and enqueued by one script. */
export async function decide(
  snapshot: Snapshot,
  call: Call,
  args: JsonObject,
  takeRate: (requestsPerMinute: number) => Promise<number>,
): Promise<Ruling> {
  const basis = { snapshotVersion: snapshot.version, policies: [], decidedAt: Date.now() };
  const refused = (decision: Decision, error: ErrorBody): Ruling => ({ kind: 'refused', decision, error });

  // 1. Resolve. The workspace may have changed since edge let the key in.
  const agent = agentOf(snapshot, call.agent);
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
  const resolved = { ...basis, tool: { id, tier: connectionOf(snapshot, tool).tier, readOnly, destructive } };

  // 3. Arguments.
  const problems = problemsWith(tool, args);
  if (problems.length > 0) {
    return refused(
      resolved,
      errorBody('invalid_arguments', `Correct the arguments and call again: ${problems.join('; ')}.`),
    );
  }

  // 4. Rate limit.
  const retryAfterMs = agent.requestsPerMinute === undefined ? 0 : await takeRate(agent.requestsPerMinute);
  if (retryAfterMs > 0) {
    const message = `Too many calls this minute. Wait ${Math.ceil(retryAfterMs / 1000)} s and call again.`;
    return refused(resolved, errorBody('rate_limited', message, { retryAfterMs }));
  }

  // 5. Cedar.
  const verdict = authorize(snapshot, agent, tool, args);
  const decision = { ...resolved, policies: verdict.policies };
  if (verdict.kind === 'allow') return { kind: 'allowed', decision };
  return refused(
    decision,
    errorBody('policy_denied', `${verdict.reason} The same call will be denied again, so tell the user.`),
  );
}

function problemsWith(tool: Tool, args: JsonObject): string[] {
  const problems = argumentProblems(tool, args);
  if (problems.length > 0) return problems;
  try {
    buildRequest(tool.operation, args);
    return [];
  } catch (error) {
    if (error instanceof UnsendableArguments) return [error.message];
    throw error;
  }
}
