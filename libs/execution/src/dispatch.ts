import assert from 'node:assert/strict';
import { untilReady } from '#libs/async';
import {
  caseMarkOf,
  type Connection,
  type EndCondition,
  type Ended,
  type Ending,
  endingWithout,
  type ErrorBody,
  errorBody,
  type Fenced,
  type Home,
  merged,
  newId,
  NotReady,
  type PermitMessage,
  revocableOf,
  type Ring,
  sponsorOf,
  type Tool,
} from '#libs/contracts';
import { NoCredential, openCredential } from '#libs/credentials';
import type { Breaker } from '#libs/egress';
import { connectionOf, toolOf } from '#libs/route';
import { endedAs, exchanged, type Span, spanning, toolSpan, vendorSpan } from '#libs/tracing';
import type { Carrier, Health } from './carrier.js';
import { carrierOf } from './carriers.js';
import type { ExecutionDeps } from './deps.js';
import { unknownEnding } from './ending.js';
import { progressRelay } from './progress.js';
import { argumentsOf } from './request.js';
import { withNotedSteps } from './trusted-worker/verdict.js';

const PAST_DEADLINE = errorBody(
  'deadline_exceeded',
  'The call waited past its deadline and was not sent. Call again.',
);
const DISCONNECTED = errorBody(
  'disconnected',
  "An operator has disconnected this tool's connection, so the call was not sent. Tell the user.",
);
const UNCONFIRMED = errorBody(
  'not_ready',
  "The replicas of the gateway's store did not answer, so the call was not sent. Call again shortly.",
  { retryAfterMs: 1000 },
);
const TURNED_BACK: Partial<Record<Fenced['kind'], ErrorBody>> = {
  disconnected: DISCONNECTED,
  revoked: errorBody('unauthorized', 'The key was revoked, and the call was not sent.'),
  cancelled: errorBody('cancelled', 'The caller cancelled the call, and it was not sent.'),
  expired: errorBody('unauthorized', 'The key expired, and the call was not sent.'),
};
const LANE_FULL = errorBody(
  'overloaded',
  'Too many calls are waiting for this vendor. This one was not sent: call again shortly.',
  { retryAfterMs: 1000 },
);

/** Past the fence a native call runs to its end, for the sake of its answer. */
const UNWATCHED = { signal: new AbortController().signal, stop: () => undefined };

/** All that it takes to end a call. */
interface Held {
  ring: Ring;
  permit: PermitMessage;
  span?: Span;
}

/** One delivery of one permit. */
interface Job extends Held {
  deps: ExecutionDeps;
  home: Home;
  tool: Tool;
  connection: Connection;
  carrier: Carrier;
  signal: AbortSignal;
}

/** Sends a permitted call, at most once unless a repeat can have no effect, and reports how it ended. */
export function dispatchPermit(
  deps: ExecutionDeps,
  permit: PermitMessage,
  delivery: { partition: number; signal: AbortSignal },
): Promise<void> {
  const span = deps.tracer?.start(toolSpan(permit));
  return spanning(span, dispatch(deps, permit, span, delivery));
}

async function dispatch(
  deps: ExecutionDeps,
  permit: PermitMessage,
  span: Span | undefined,
  { partition, signal }: { partition: number; signal: AbortSignal },
): Promise<void> {
  const home = { workspace: permit.workspace, partition };
  const ring = deps.ringOf(partition);
  const snapshot = await deps.snapshots.pinned(home, permit.decision.snapshotVersion);
  // A replaced snapshot is kept for longer than any deadline.
  if (!snapshot) return close({ ring, permit, span }, PAST_DEADLINE);
  const tool = toolOf(snapshot, permit.decision.tool.id);
  assert(tool, 'a permit names a tool that its snapshot lacks');
  const connection = connectionOf(snapshot, tool);
  const carrier = carrierOf({ tool, connection }, permit.receiptId, argumentsOf(permit));
  const job = { deps, ring, home, permit, tool, connection, carrier, signal, span };

  const ran = await deps.lanes.run(home.workspace, connection, (breaker) => sendThrough(breaker, job));
  if (ran === 'full') await close(job, LANE_FULL);
}

async function sendThrough(breaker: Breaker, job: Job): Promise<void> {
  const passage = breaker.enter();
  if (passage.kind === 'open') {
    const { retryAfterMs } = passage;
    const message = `${job.connection.name} keeps failing, so the call was not sent. Call again in ${Math.ceil(retryAfterMs / 1000)} s.`;
    return close(job, errorBody('breaker_open', message, { retryAfterMs }));
  }
  let health: Health = 'neither';
  const { deps, home, permit, connection } = job;
  const watch =
    connection.tier === 'native' ? UNWATCHED : deps.cancellations.watchCall(home, permit.receiptId);
  try {
    health = await sendFenced(breaker, job, watch.signal);
  } finally {
    watch.stop();
    // Once for the call, however many tries it took.
    passage.report(health);
  }
}

async function sendFenced(breaker: Breaker, job: Job, cancelled: AbortSignal): Promise<Health> {
  const { deps, ring, permit, connection, signal } = job;
  const credential = await openCredential(deps, connection, {
    home: job.home,
    agent: sponsorOf(permit),
    signal,
  });
  if (credential instanceof NoCredential) {
    await close(job, (await isDisconnected(job)) ? DISCONNECTED : credential.body);
    return 'neither';
  }
  // The fence sees a disconnect too, but only once the upstream has been asked.
  const refusal =
    job.carrier.vet &&
    ((await isDisconnected(job))
      ? DISCONNECTED
      : await job.carrier.vet({ deps, home: job.home, credential, signal }));

  // Past the drain's end, leave the permit unfenced for another replica.
  if (signal.aborted) throw new NotReady('this replica is stopping');
  if (refusal) {
    await close(job, refusal);
    return 'neither';
  }
  const revocable = revocableOf(connection);
  const attempt = newId('att');
  const fenced = await untilReady(
    () => ring.fence(permit, attempt, permit.decision.tool.readOnly, revocable),
    signal,
  );
  if (fenced.kind === 'unconfirmed') {
    const ending = fenced.sentBefore
      ? unknownEnding(permit, 'its answer was lost', undefined)
      : endingWithout('not_sent', UNCONFIRMED);
    await untilReady(() => end(job, ending, { state: 'sending', attempt }), signal);
    return 'neither';
  }
  if (fenced.kind !== 'send') {
    if (fenced.kind !== 'moved_on') await close(job, TURNED_BACK[fenced.kind] ?? PAST_DEADLINE);
    return 'neither';
  }

  const sentAt = Date.now();
  const progress = permit.wantsProgress
    ? progressRelay((message) => ring.progress(permit, message))
    : undefined;
  const span = deps.tracer?.start(vendorSpan(job.span?.traceparent, job.tool, connection));
  const sending = job.carrier.call({
    deps,
    home: job.home,
    credential,
    signal,
    permit,
    attempt,
    breaker,
    leftMs: fenced.leftMs,
    mayGoOn: async () => (await ring.fence(permit, attempt, false, revocable)).kind === 'send',
    cancelled,
    onProgress: progress?.report,
  });
  const sent = await spanning(span, sending, ({ ending }) => exchanged(ending, connection));
  progress?.close();
  // This attempt can vouch only for its own bytes.
  const isLost = sent.ending.outcome === 'not_sent' && fenced.sentBefore;
  const ending = isLost ? unknownEnding(permit, 'its answer was lost', sentAt) : sent.ending;

  // The answer is in hand and nowhere else, so an outage must not restart the job.
  await untilReady(async () => {
    const ended = await end(job, ending, { state: 'sending', attempt });
    const isAnswer = (ending.vendorStatus ?? ending.result ?? ending.steps?.[0]) !== undefined;
    if (ended.kind === 'elsewhere' && isAnswer) await ring.report({ ...permit, kind: 'late_answer', ending });
  }, signal);
  const { workspace, decision } = permit;
  deps.record(job.home.partition, {
    kind: 'tool',
    traceparent: span && permit.traceparent,
    workspace,
    agent: sponsorOf(permit),
    name: decision.tool.id,
    outcome: ending.outcome,
    at: sentAt,
    durationMs: ending.endedAt - sentAt,
    ...caseMarkOf(permit),
  });
  return sent.health;
}

function isDisconnected({ ring, home, connection }: Job): Promise<boolean> {
  return ring.isDisconnected(home.workspace, connection);
}

/** Ends a call without sending it now: `not_sent` if it never reached "sending", else `unknown`. */
async function close(held: Held, error: ErrorBody): Promise<void> {
  const { ring, permit } = held;
  const ended = await end(held, endingWithout('not_sent', error), { state: 'permitted' });
  if (ended.kind !== 'elsewhere' || ended.state !== 'sending') return;
  const lost = unknownEnding(permit, 'the gateway lost track of it before the vendor answered', ended.sentAt);
  const steps = permit.decision.tool.tier === 'trusted_worker' ? await ring.steps.close(permit) : undefined;
  await end(held, withNotedSteps(lost, steps), { state: 'sending' });
}

function end({ ring, permit, span }: Held, ending: Ending, only: EndCondition): Promise<Ended> {
  span?.set(endedAs(ending));
  return ring.end(merged(permit, { kind: 'outcome', ending }), only);
}

/** Gives a receipt to a permit that dispatch keeps failing on. */
export function closeDeadPermit(ring: Ring, permit: PermitMessage): Promise<void> {
  return close({ ring, permit }, errorBody('internal', 'The gateway could not send this call.'));
}
