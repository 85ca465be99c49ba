import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import {
  type Allowance,
  type CallMessage,
  type Decision,
  endingWithout,
  type ErrorBody,
  errorBody,
  NotReady,
  type Ring,
  type Snapshot,
  type Snapshots,
} from '#libs/contracts';
import { isJsonObject, type JsonObject, parseJson, stableJson } from '#libs/json';
import { decide } from './decide.js';

const SNAPSHOT_TRIES_MAX = 3;

export interface AdmissionDeps {
  snapshots: Snapshots;
  ringOf: (partition: number) => Ring;
  /** Idempotency claims that one workspace may hold. */
  claimQuota: number;
}

export type AdmissionResult = 'permitted' | 'denied' | 'replay' | 'parked' | 'moved_on';

/** Takes a call off `calls`, and sends it on as a permit, a refusal or a replay. */
export async function admitCall(
  deps: AdmissionDeps,
  partition: number,
  call: CallMessage,
): Promise<AdmissionResult> {
  const home = { workspace: call.workspace, partition };
  const ring = deps.ringOf(partition);
  const args = parseJson(call.arguments);
  assert(isJsonObject(args), 'edge enqueued arguments that are not an object');

  // Redis takes a decision only under the current snapshot, so an apply holds from the very next call.
  for (let tries = 0; tries < SNAPSHOT_TRIES_MAX; tries++) {
    const snapshot = await (tries === 0 ? deps.snapshots.current(home) : deps.snapshots.latest(home));
    const result = await admitUnder(snapshot, ring, call, args, deps.claimQuota);
    if (result !== 'stale_snapshot') return result;
  }
  throw new NotReady('the workspace keeps changing');
}

async function admitUnder(
  snapshot: Snapshot,
  ring: Ring,
  call: CallMessage,
  args: JsonObject,
  quota: number,
): Promise<AdmissionResult | 'stale_snapshot'> {
  const ruling = await decide(snapshot, call, args, (limit) => ring.takeRate(call, limit));
  if (ruling.kind === 'refused') return refuse(ring, call, ruling.decision, ruling.error);

  const decision: Allowance = ruling.decision;
  // A destructive call goes by way of receipts, so that it leaves a trace even if Redis is lost.
  const next = decision.tool.destructive
    ? { ...call, kind: 'intent' as const, decision }
    : { ...call, kind: 'tool_permit' as const, decision };
  const fingerprint = call.idempotencyDigest ? fingerprintOf(decision.tool.id, args) : '';
  const admitted = await ring.admit(call, next, { fingerprint, quota });
  switch (admitted.kind) {
    case 'replay': {
      const { kind } = await ring.end(
        { ...call, kind: 'replay', decision, replayOf: admitted.of },
        { state: 'queued' },
      );
      return kind === 'ended' ? 'replay' : 'moved_on';
    }
    case 'conflict':
      return refuse(
        ring,
        call,
        decision,
        errorBody(
          'idempotency_conflict',
          'This idempotency key was used for another tool or other arguments. Use a new key for a new call.',
        ),
      );
    case 'quota':
      return refuse(
        ring,
        call,
        decision,
        errorBody(
          'idempotency_quota',
          `This workspace holds its limit of ${quota} idempotency keys. Try again later.`,
        ),
      );
    default:
      return admitted.kind;
  }
}

async function refuse(
  ring: Ring,
  call: CallMessage,
  decision: Decision,
  error: ErrorBody,
): Promise<AdmissionResult | 'stale_snapshot'> {
  const { kind } = await ring.end(
    { ...call, kind: 'outcome', decision, ending: endingWithout('denied', error) },
    { state: 'queued', snapshotVersion: decision.snapshotVersion },
  );
  return ({ ended: 'denied', elsewhere: 'moved_on', stale_snapshot: 'stale_snapshot' } as const)[kind];
}

function fingerprintOf(toolId: string, args: JsonObject): string {
  return createHash('sha256')
    .update(stableJson([toolId, args]))
    .digest('hex');
}

/** Gives a receipt to a call that policy keeps failing on. */
export async function refuseDeadCall(ring: Ring, call: CallMessage): Promise<void> {
  const error = errorBody('internal', 'The gateway could not decide this call, and did not send it.');
  await ring.end({ ...call, kind: 'outcome', ending: endingWithout('not_sent', error) }, { state: 'queued' });
}
