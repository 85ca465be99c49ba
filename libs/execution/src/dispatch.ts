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
  newId,
  NotReady,
  type PermitMessage,
  revocableOf,
  type Ring,
  sponsorOf,
} from '#libs/contracts';
import { NoCredential, openCredential } from '#libs/credentials';
import type { Breaker } from '#libs/egress';
import { connectionOf, toolOf } from '#libs/route';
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

/** One delivery of one permit. */
interface Job {
  deps: ExecutionDeps;
  ring: Ring;
  home: Home;
  permit: PermitMessage;
  connection: Connection;
  carrier: Carrier;
  signal: AbortSignal;
}

/** Sends a permitted call, at most once unless a repeat can have no effect, and reports how it ended. */
export async function dispatchPermit(
  deps: ExecutionDeps,
  permit: PermitMessage,
  { partition, signal }: { partition: number; signal: AbortSignal },
): Promise<void> {
  const home = { workspace: permit.workspace, partition };
  const ring = deps.ringOf(partition);
  const snapshot = await deps.snapshots.pinned(home, permit.decision.snapshotVersion);
  // A replaced snapshot is kept for longer than any deadline.
  if (!snapshot) return close(ring, permit, PAST_DEADLINE);
  const tool = toolOf(snapshot, permit.decision.tool.id);
  assert(tool, 'a permit names a tool that its snapshot lacks');
  const connection = connectionOf(snapshot, tool);
  const carrier = carrierOf({ tool, connection }, permit.receiptId, argumentsOf(permit));
  const job = { deps, ring, home, permit, connection, carrier, signal };

  const ran = await deps.lanes.run(home.workspace, connection, (breaker) => sendThrough(breaker, job));
  if (ran === 'full') await close(ring, permit, LANE_FULL);
}

async function sendThrough(breaker: Breaker, job: Job): Promise<void> {
  const passage = breaker.enter();
  if (passage.kind === 'open') {
    const { retryAfterMs } = passage;
    const message = `${job.connection.name} keeps failing, so the call was not sent. Call again in ${Math.ceil(retryAfterMs / 1000)} s.`;
    return close(job.ring, job.permit, errorBody('breaker_open', message, { retryAfterMs }));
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
    await close(ring, permit, (await isDisconnected(job)) ? DISCONNECTED : credential.body);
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
    await close(ring, permit, refusal);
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
    await untilReady(() => end(ring, permit, ending, { state: 'sending', attempt }), signal);
    return 'neither';
  }
  if (fenced.kind !== 'send') {
    if (fenced.kind !== 'moved_on') await close(ring, permit, TURNED_BACK[fenced.kind] ?? PAST_DEADLINE);
    return 'neither';
  }

  const sentAt = Date.now();
  const progress = permit.wantsProgress
    ? progressRelay((message) => ring.progress(permit, message))
    : undefined;
  const sent = await job.carrier.call({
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
  progress?.close();
  // This attempt can vouch only for its own bytes.
  const isLost = sent.ending.outcome === 'not_sent' && fenced.sentBefore;
  const ending = isLost ? unknownEnding(permit, 'its answer was lost', sentAt) : sent.ending;

  // The answer is in hand and nowhere else, so an outage must not restart the job.
  await untilReady(async () => {
    const ended = await end(ring, permit, ending, { state: 'sending', attempt });
    const isAnswer = (ending.vendorStatus ?? ending.result ?? ending.steps?.[0]) !== undefined;
    if (ended.kind === 'elsewhere' && isAnswer) await ring.report({ ...permit, kind: 'late_answer', ending });
  }, signal);
  const { workspace, decision } = permit;
  deps.record(job.home.partition, {
    kind: 'tool',
    workspace,
    agent: sponsorOf(permit),
    ...caseMarkOf(permit),
    name: decision.tool.id,
    outcome: ending.outcome,
    at: sentAt,
    durationMs: ending.endedAt - sentAt,
  });
  return sent.health;
}

function isDisconnected({ ring, home, connection }: Job): Promise<boolean> {
  return ring.isDisconnected(home.workspace, connection);
}

/** Ends a call without sending it now: `not_sent` if it never reached "sending", else `unknown`. */
async function close(ring: Ring, permit: PermitMessage, error: ErrorBody): Promise<void> {
  const ended = await end(ring, permit, endingWithout('not_sent', error), { state: 'permitted' });
  if (ended.kind !== 'elsewhere' || ended.state !== 'sending') return;
  const lost = unknownEnding(permit, 'the gateway lost track of it before the vendor answered', ended.sentAt);
  const steps = permit.decision.tool.tier === 'trusted_worker' ? await ring.steps.close(permit) : undefined;
  await end(ring, permit, withNotedSteps(lost, steps), { state: 'sending' });
}

function end(ring: Ring, permit: PermitMessage, ending: Ending, only: EndCondition): Promise<Ended> {
  return ring.end({ ...permit, kind: 'outcome', ending }, only);
}

/** Gives a receipt to a permit that dispatch keeps failing on. */
export function closeDeadPermit(ring: Ring, permit: PermitMessage): Promise<void> {
  return close(ring, permit, errorBody('internal', 'The gateway could not send this call.'));
}
