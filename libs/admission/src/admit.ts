import assert from 'node:assert/strict';
import {
  type Allowance,
  type Approvals,
  type CallMessage,
  claimantOf,
  type Decision,
  endingWithout,
  type ErrorBody,
  errorBody,
  type Id,
  NotReady,
  type Ring,
  type Snapshots,
} from '#libs/contracts';
import { isJsonObject, parseJson, stringifyJson } from '#libs/json';
import { decided, decisionSpan, refused, ruled, type Span, spanning, type Tracer } from '#libs/tracing';
import { decide } from './decide.js';
import { type Bid, grant } from './grant.js';

// A try fails only because a racing call or an apply got through, so few are ever needed.
const TRIES_MAX = 8;

export interface AdmissionDeps {
  snapshots: Snapshots;
  approvals: Approvals;
  ringOf: (partition: number) => Ring;
  /** Idempotency claims that one workspace may hold. */
  claimQuota: number;
  tracer?: Tracer;
}

export type AdmissionResult = 'permitted' | 'denied' | 'held' | 'replay' | 'parked' | 'moved_on';

type Tried = AdmissionResult | 'stale_snapshot' | { now: number };

/** Takes a call off `calls`, and sends it on as a permit, a refusal, a hold or a replay. */
export function admitCall(
  deps: AdmissionDeps,
  partition: number,
  call: CallMessage,
): Promise<AdmissionResult> {
  const span = deps.tracer?.start(decisionSpan(call));
  return spanning(span, admit(deps, partition, call, span), decided);
}

async function admit(
  deps: AdmissionDeps,
  partition: number,
  call: CallMessage,
  span: Span | undefined,
): Promise<AdmissionResult> {
  const { snapshots, approvals, claimQuota } = deps;
  const home = { workspace: call.workspace, partition };
  const args = parseJson(call.arguments);
  assert(isJsonObject(args), 'edge enqueued arguments that are not an object');
  const snapshot = await snapshots.current(home);
  const bid = {
    ring: deps.ringOf(partition),
    approvals,
    home,
    snapshot,
    call,
    judged: call,
    args,
    claimQuota,
    now: Date.now(),
    span,
  };

  // Redis takes a decision only under the current snapshot, so an apply holds from the very next call.
  for (let tries = 0; tries < TRIES_MAX; tries++) {
    const result = await tryToAdmit(bid);
    if (result === 'stale_snapshot') bid.snapshot = await snapshots.latest(home);
    else if (typeof result === 'object') bid.now = result.now;
    else return result;
  }
  throw new NotReady('the workspace keeps changing');
}

async function tryToAdmit(asked: Bid): Promise<Tried> {
  const { snapshot, ring, call } = asked;
  const ruling = decide(snapshot, call, asked.args);
  const { args, requestsPerMinute } = ruling;
  const bid =
    args === asked.args ? asked : { ...asked, args, judged: { ...call, arguments: stringifyJson(args) } };
  // An allowed call is counted by the script that admits it, which spares it a trip to Redis.
  if (ruling.kind !== 'allowed' && requestsPerMinute !== undefined) {
    const retryAfterMs = await ring.takeRate(call, requestsPerMinute);
    if (retryAfterMs > 0) return refuseHasty(bid, ruling.decision, retryAfterMs);
  }
  bid.span?.set(ruled(ruling.decision));
  if (ruling.kind === 'refused') return refuse(bid, ruling.decision, ruling.error);

  const { decision } = ruling;
  const granted = await grant(bid, ruling);
  switch (granted.kind) {
    case 'replay': {
      const { kind } = await ring.end(
        { ...call, kind: 'replay', decision, replayOf: granted.of },
        { state: 'queued' },
      );
      return kind === 'ended' ? 'replay' : 'moved_on';
    }
    case 'conflict':
      return refuse(
        bid,
        decision,
        conflictOf(decision, granted.agent === claimantOf(call) ? granted.of : undefined),
      );
    case 'refused':
      return refuse(bid, decision, granted.error);
    case 'over_requests':
      return refuseHasty(bid, decision, granted.retryAfterMs);
    case 'outdated':
      return granted;
    case 'ended':
      return 'held';
    default:
      return granted.kind;
  }
}

/** `first` is left out where the receipt is another agent's, or another case's. */
function conflictOf({ dedupe }: Allowance, first: Id<'rcpt'> | undefined): ErrorBody {
  if (!dedupe) {
    return errorBody(
      'idempotency_conflict',
      'This idempotency key was used for another tool or other arguments. Use a new key for a new call.',
    );
  }
  const whose = first ? `with other arguments (receipt ${first})` : 'by another agent';
  return errorBody(
    'idempotency_conflict',
    `A call for the same ${dedupe.by} was already made, ${whose}, so this one was not sent. Do not repeat it: tell the user.`,
    { firstReceiptId: first },
  );
}

/** The rate limit comes before Cedar, so the receipt names no policy. */
function refuseHasty(
  bid: Bid,
  { snapshotVersion, decidedAt, tool }: Decision,
  retryAfterMs: number,
): Promise<Tried> {
  const decision = { snapshotVersion, decidedAt, tool, policies: [] };
  const message = `Too many calls this minute. Wait ${Math.ceil(retryAfterMs / 1000)} s and call again.`;
  bid.span?.set(ruled(decision));
  return refuse(bid, decision, errorBody('rate_limited', message, { retryAfterMs }));
}

async function refuse({ ring, judged, span }: Bid, decision: Decision, error: ErrorBody): Promise<Tried> {
  span?.set(refused(error));
  const { kind } = await ring.end(
    { ...judged, kind: 'outcome', decision, ending: endingWithout('denied', error) },
    { state: 'queued', snapshotVersion: decision.snapshotVersion },
  );
  return ({ ended: 'denied', elsewhere: 'moved_on', stale_snapshot: 'stale_snapshot' } as const)[kind];
}

/** Gives a receipt to a call that policy keeps failing on. */
export async function refuseDeadCall(ring: Ring, call: CallMessage): Promise<void> {
  const error = errorBody('internal', 'The gateway could not decide this call, and did not send it.');
  await ring.end({ ...call, kind: 'outcome', ending: endingWithout('not_sent', error) }, { state: 'queued' });
}
