import { budgetRefusal, budgetsOf } from '#libs/budget';
import {
  type ErrorBody,
  errorBody,
  type ModelCallMessage,
  NotReady,
  type Reservations,
  type Snapshot,
  type Snapshots,
} from '#libs/contracts';
import { actingAgentOf, modelOf } from '#libs/route';
import { decided, modelDecisionSpan, refused, type Span, spanning, type Tracer } from '#libs/tracing';
import { decide } from './decide.js';

const SNAPSHOT_TRIES_MAX = 3;

export interface ModelAdmissionDeps {
  snapshots: Snapshots;
  reservationsOf: (partition: number) => Reservations;
  /** How long an unused permit keeps its reservation. */
  leaseMs: number;
  tracer?: Tracer;
}

type Result = 'permitted' | 'denied' | 'moved_on';

/** Takes a call off `model-calls`, and answers edge with a permit or a refusal. */
export function admitModelCall(
  deps: ModelAdmissionDeps,
  partition: number,
  call: ModelCallMessage,
): Promise<Result> {
  const span = deps.tracer?.start(modelDecisionSpan(call));
  return spanning(span, admit(deps, partition, call, span), decided);
}

async function admit(
  deps: ModelAdmissionDeps,
  partition: number,
  call: ModelCallMessage,
  span: Span | undefined,
): Promise<Result> {
  const home = { workspace: call.workspace, partition };
  const reservations = deps.reservationsOf(partition);
  // As with tools, Redis takes a decision only under the current snapshot.
  let snapshot = await deps.snapshots.current(home);
  for (let tries = 0; tries < SNAPSHOT_TRIES_MAX; tries++) {
    const reserved = await reserveFirst(snapshot, reservations, call, deps.leaseMs);
    if (typeof reserved !== 'string') span?.set(refused(reserved));
    const result =
      typeof reserved === 'string' ? reserved : await reservations.refuse(call, reserved, snapshot.version);
    if (result !== 'stale_snapshot') return result;
    snapshot = await deps.snapshots.latest(home);
  }
  throw new NotReady('the workspace keeps changing');
}

/** Reserves for the model or, once that has failed, for the first of its fallbacks that passes every check. */
async function reserveFirst(
  snapshot: Snapshot,
  reservations: Reservations,
  call: ModelCallMessage,
  leaseMs: number,
): Promise<Result | 'stale_snapshot' | ErrorBody> {
  const agent = actingAgentOf(snapshot, call);
  if (!agent || call.keyEnv !== snapshot.env)
    return errorBody('unauthorized', 'This key no longer belongs to an agent of this workspace.');
  const fallbacks = modelOf(snapshot, call.model)?.entry.fallbacks ?? [];
  const isFirst = call.fallback === undefined;
  const limits = {
    budgets: budgetsOf(snapshot, agent),
    tokensPerMinute: agent.tokensPerMinute,
    // The caller made one request, however many attempts it takes.
    requestsPerMinute: isFirst ? agent.requestsPerMinute : undefined,
  };
  let next = call.fallback ?? 0;
  let error = errorBody('unknown_model', 'This model has no further fallback.');
  for (const name of isFirst ? [call.model] : fallbacks.slice(next)) {
    if (!isFirst) next++;
    const ruling = decide(snapshot, agent, call, name);
    if ('error' in ruling) {
      error = ruling.error;
      continue;
    }
    const { permit } = ruling;
    if (next < fallbacks.length) permit.nextFallback = next;
    const reserved = await reservations.reserve(call, permit, limits, leaseMs);
    if (reserved.kind === 'over_budget')
      error = budgetRefusal(reserved, limits.budgets, permit.reservedMicroUsd);
    else if ('retryAfterMs' in reserved) error = rateRefusal(reserved);
    else return reserved.kind;
  }
  return error;
}

function rateRefusal({ kind, retryAfterMs }: { kind: string; retryAfterMs: number }): ErrorBody {
  const fault = `Too many ${kind === 'over_tokens' ? 'tokens' : 'calls'} this minute.`;
  return errorBody('rate_limited', `${fault} Wait ${Math.ceil(retryAfterMs / 1000)} s and call again.`, {
    retryAfterMs,
  });
}

/** Answers a call that policy keeps failing on. */
export async function refuseDeadModelCall(reservations: Reservations, call: ModelCallMessage): Promise<void> {
  await reservations.refuse(
    call,
    errorBody('internal', 'The gateway could not decide this call, and did not send it.'),
  );
}
