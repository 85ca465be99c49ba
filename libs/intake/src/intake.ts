import { createHash } from 'node:crypto';
import { z } from 'zod';
import { within } from '#libs/async';
import type { KeyResolver } from '#libs/auth';
import {
  type Agent,
  type CallMessage,
  callWorkOf,
  type Cancellations,
  type Enqueued,
  errorBody,
  type Following,
  type Id,
  IDEMPOTENCY_KEY_LENGTH_MAX,
  type KeyRecord,
  newId,
  NotReady,
  Refusal,
  ReplyMessage,
  type Ring,
  type Snapshot,
  type Snapshots,
  type StreamName,
  TOOL_ID_LENGTH_MAX,
} from '#libs/contracts';
import { type JsonObject, stringifyJson } from '#libs/json';
import { actingAgentOf, isStillTrusted } from '#libs/route';
import { cancellable, progressReader } from './following.js';
import type { Shedder } from './shedder.js';

// Well under the minute for which Redis remembers a finished call, or a repeat could run it again.
const ENQUEUE_RETRIED_MS = 30_000;
const ENQUEUE_RETRY_MS = 100;
/** The rest of the backlog's bytes are kept for workspaces with few calls open. */
const BUSY_BYTES_SHARE = 0.75;

const Reply = z.compile(ReplyMessage);

export interface IntakeDeps {
  keys: KeyResolver;
  snapshots: Snapshots;
  ringOf: (partition: number) => Ring;
  replies: {
    replica: Id<'rep'>;
    expect(
      id: string,
      timeoutMs: number,
      onProgress?: (entry: string) => void,
    ): { message: Promise<string | undefined>; cancel(): void };
  };
  cancellations: Cancellations;
  shedder: Shedder;
  /** Of the ring, unless other streams are named. */
  backlogAgeMs: (partition: number, streams?: StreamName[]) => number;
  bounds: CallBounds & { backlogAgeMsMax: number };
}

interface CallBounds {
  timeoutMs: number;
  backlogBytesMax: number;
}

export interface Caller extends Following {
  key: KeyRecord;
  requestId: string;
}

export interface ToolRequest {
  tool: string;
  args: JsonObject;
  idempotencyKey?: string;
  traceparent: string;
}

/** The key behind a bearer token, provided that its agent still exists. */
export async function identify(deps: IntakeDeps, bearer: string | undefined): Promise<KeyRecord> {
  const key = await deps.keys.resolve(bearer);
  // Only the latest snapshot may turn a key away: its agent could be brand new.
  if (!agentFor(key, await deps.snapshots.current(key))) requireAgent(key, await deps.snapshots.latest(key));
  return key;
}

/** The key's agent as of the last apply. */
export async function currentAgent(
  deps: IntakeDeps,
  key: KeyRecord,
): Promise<{ snapshot: Snapshot; agent: Agent }> {
  const snapshot = await deps.snapshots.latest(key);
  return { snapshot, agent: requireAgent(key, snapshot) };
}

/** Puts a call on the ring and waits for its reply. It throws only for a call that was not enqueued. */
export async function submitCall(
  deps: IntakeDeps,
  caller: Caller,
  request: ToolRequest,
): Promise<ReplyMessage> {
  const { workspace, partition } = caller.key;
  const { timeoutMs, backlogBytesMax } = deps.bounds;
  const place = deps.shedder.enter(workspace, deps.backlogAgeMs(partition));
  const share = place.isLight ? 1 : BUSY_BYTES_SHARE;
  try {
    return await goRound(deps, caller, request, { timeoutMs, backlogBytesMax: backlogBytesMax * share });
  } finally {
    place.leave();
  }
}

async function goRound(
  deps: IntakeDeps,
  caller: Caller,
  request: ToolRequest,
  bounds: CallBounds,
): Promise<ReplyMessage> {
  const call = callOf(caller, request, deps.replies.replica);
  const { cancelled, onProgress } = caller;
  const expected = deps.replies.expect(
    call.receiptId,
    bounds.timeoutMs,
    onProgress && progressReader(onProgress),
  );
  const enqueued = await enqueue(deps.ringOf(caller.key.partition), call, bounds, expected.message);
  if (enqueued !== 'queued' && enqueued !== 'unsure') {
    expected.cancel();
    throw refusalOf(deps, enqueued);
  }
  const cancel = (): Promise<void> => deps.cancellations.cancelCall(caller.key, call.receiptId);
  const reply = await (cancelled ? cancellable(expected.message, cancelled, cancel) : expected.message);
  return reply === undefined ? noReplyTo(call) : Reply.parse(JSON.parse(reply));
}

function agentFor(key: KeyRecord, snapshot: Snapshot): Agent | undefined {
  return key.env === snapshot.env && isStillTrusted(key, snapshot) ? actingAgentOf(snapshot, key) : undefined;
}

function requireAgent(key: KeyRecord, snapshot: Snapshot): Agent {
  const agent = agentFor(key, snapshot);
  if (agent) return agent;
  if (key.work && key.env === snapshot.env)
    throw new Refusal('unauthorized', 'Whoever opened this case no longer has that place in the workspace.');
  if (!isStillTrusted(key, snapshot))
    throw new Refusal('unauthorized', `This sign-in no longer acts as agent ${key.agent}.`);
  const cause =
    key.env === snapshot.env
      ? `Agent ${key.agent} is no longer in the workspace.`
      : `A ${key.env} key cannot reach a ${snapshot.env} workspace.`;
  throw new Refusal('unauthorized', cause);
}

function callOf(
  { key, requestId, onProgress }: Caller,
  { tool, args, idempotencyKey, traceparent }: ToolRequest,
  replyTo: Id<'rep'>,
): CallMessage {
  if (tool === '' || tool.length > TOOL_ID_LENGTH_MAX || /[\p{Cc}\p{Cs}]/u.test(tool)) {
    throw new Refusal('invalid_request', `A tool's name is 1 to ${TOOL_ID_LENGTH_MAX} printable characters.`);
  }
  if (idempotencyKey === '' || (idempotencyKey?.length ?? 0) > IDEMPOTENCY_KEY_LENGTH_MAX) {
    throw new Refusal(
      'invalid_request',
      `An idempotency key is 1 to ${IDEMPOTENCY_KEY_LENGTH_MAX} characters.`,
    );
  }
  return {
    v: 1,
    kind: 'tool_call',
    traceparent,
    receiptId: newId('rcpt'),
    requestId,
    workspace: key.workspace,
    agent: key.agent,
    keyId: key.id,
    keyEnv: key.env,
    keyExpiresAt: key.expiresAt,
    signedIn: key.signedIn,
    work: callWorkOf(key),
    tool,
    arguments: stringifyJson(args),
    idempotencyDigest: idempotencyKey && createHash('sha256').update(idempotencyKey).digest('hex'),
    replyTo,
    wantsProgress: onProgress && true,
    receivedAt: Date.now(),
  };
}

/**
 * Once a write may have landed, only "queued" settles the matter: "not sent" could be a lie. So the write is
 * repeated through an outage, as a call that never landed would leave its caller with an id that has no receipt.
 */
async function enqueue(
  ring: Ring,
  call: CallMessage,
  bounds: CallBounds,
  waiting: Promise<unknown>,
): Promise<Enqueued | 'unsure'> {
  const startedAt = performance.now();
  const write = (timeoutMs: number) =>
    ring.enqueue(call, { ...bounds, timeoutMs }).catch(() => 'unsure' as const);
  const first = await write(bounds.timeoutMs);
  if (first !== 'unsure') return first;
  const waitIsOver = waiting.then(() => true);
  while (!(await within(ENQUEUE_RETRY_MS, waitIsOver))) {
    const spentMs = Math.ceil(performance.now() - startedAt);
    if (spentMs >= Math.min(ENQUEUE_RETRIED_MS, bounds.timeoutMs)) break;
    const enqueued = await write(bounds.timeoutMs - spentMs);
    if (enqueued === 'queued') return enqueued;
    // A Redis that has lost its data no longer knows whether the call has run.
    if (enqueued === 'partition_empty' || enqueued === 'lost') break;
  }
  return 'unsure';
}

export function refusalOf(
  { shedder }: Pick<IntakeDeps, 'shedder'>,
  enqueued: Exclude<Enqueued, 'queued'>,
): Refusal {
  switch (enqueued) {
    case 'revoked':
      return new Refusal('unauthorized', 'This key is unknown or revoked.');
    case 'backlog_full':
      return shedder.refusal('backlog');
    case 'partition_empty':
      return new NotReady('its store is being restored');
    case 'lost':
    case 'not_written':
      return new NotReady('Redis cannot take the call');
  }
}

function noReplyTo({ receiptId, idempotencyDigest }: CallMessage): ReplyMessage {
  const retryable = idempotencyDigest !== undefined;
  const advice = retryable
    ? 'Call again with the same idempotency key to learn its result.'
    : `Do not repeat it before reading receipt ${receiptId} with get_receipt.`;
  return {
    v: 1,
    receipt: { id: receiptId, outcome: 'unknown', verification: 'unverified', trust: 'gateway_observed' },
    error: errorBody(
      'outcome_unknown',
      `No answer came in time, and the call may have taken effect. ${advice}`,
      { retryable },
    ),
  };
}
