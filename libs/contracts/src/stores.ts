import type { Id } from './ids.js';
import type { Home, KeyRecord } from './keys.js';
import type { Snapshot } from './snapshot.js';
import type { Call, CallMessage, OutcomeOf, PermitMessage, ReplyMessage } from './wire.js';

// Every method throws `NotReady` when its store cannot answer, and may safely be called again.

/** Where a call stands. It only moves rightwards; a call that is unknown to Redis is `done`. */
export type CallState = 'queued' | 'intent' | 'permitted' | 'sending' | 'ended' | 'done';

export type Enqueued = 'queued' | 'revoked' | 'backlog_full' | 'partition_empty' | 'not_written';

export type Admitted =
  | { kind: 'permitted' }
  /** Another delivery has already moved the call on. */
  | { kind: 'moved_on' }
  /** A twin is in flight. The call comes back on `calls` when that one is done. */
  | { kind: 'parked' }
  | { kind: 'replay'; of: Id<'rcpt'> }
  | { kind: 'conflict' }
  | { kind: 'quota' }
  | { kind: 'stale_snapshot' };

export type Fenced =
  | { kind: 'send'; sentBefore: boolean }
  | { kind: 'past_deadline' }
  | { kind: 'revoked' }
  | { kind: 'was_sending' }
  | { kind: 'moved_on' };

export interface EndCondition {
  state: CallState;
  /** End only a call that this attempt fenced. */
  attempt?: Id<'att'>;
  /** End only while this is the workspace's current snapshot. */
  snapshotVersion?: number;
}

export type Ended =
  { kind: 'ended' } | { kind: 'stale_snapshot' } | { kind: 'elsewhere'; state: CallState; sentAt?: number };

/** The ring of one partition. Each step checks the call's state and writes the next stream, atomically. */
export interface Ring {
  /** Throws only where the call may have been written. */
  enqueue(call: CallMessage, bounds: { timeoutMs: number; backlogBytesMax: number }): Promise<Enqueued>;
  /** Counts the call against its agent's rate. Gives 0, or the milliseconds until there is room. */
  takeRate(call: Call, requestsPerMinute: number): Promise<number>;
  /** Claims the idempotency key and enqueues the permit. `fingerprint` binds the tool and arguments. */
  admit(
    call: CallMessage,
    next: PermitMessage | OutcomeOf<'intent'>,
    claim: { fingerprint: string; quota: number },
  ): Promise<Admitted>;
  /** Hands a permit to dispatch, now that its intent is committed. */
  forward(permit: PermitMessage): Promise<void>;
  /** Records "sending". No byte may go to the vendor unless this gives `send`. */
  fence(call: Call, attempt: Id<'att'>, resendable: boolean): Promise<Fenced>;
  end(outcome: OutcomeOf<'outcome' | 'replay'>, only: EndCondition): Promise<Ended>;
  /** Sends receipts something that moves no call. */
  report(message: OutcomeOf<'late_answer' | 'change'>): Promise<void>;
  /** Answers the caller, settles the claim and wakes any twins. Only for a committed receipt. */
  complete(call: Call, reply: ReplyMessage): Promise<void>;
}

export interface Snapshots {
  /** The current snapshot as last heard, which may be a moment old. */
  current(home: Home): Promise<Snapshot>;
  /** The current snapshot, asking the store first. */
  latest(home: Home): Promise<Snapshot>;
  pinned(home: Home, version: number): Promise<Snapshot | undefined>;
}

export interface KeyCache {
  find(hash: string): Promise<KeyRecord | undefined>;
  /** A revoked record always wins, whichever is written first. */
  put(hash: string, record: KeyRecord): Promise<void>;
}

export interface SealedSecrets {
  find(home: Home, name: string): Promise<string | undefined>;
}
