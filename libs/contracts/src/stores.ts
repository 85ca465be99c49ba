import type { Approval, ApprovalsRead } from './approval.js';
import type { Id } from './ids.js';
import type { Home, KeyRecord } from './keys.js';
import type { ProgressMessage } from './progress.js';
import type { Connection, Snapshot } from './snapshot.js';
import type { StepJournal } from './steps.js';
import type { Admitted, Claim, NewRequest, Terms } from './terms.js';
import type {
  Allowance,
  Call,
  CallMessage,
  OutcomeMessage,
  OutcomeOf,
  PermitMessage,
  ReplyMessage,
} from './wire.js';

// Every method throws `NotReady` when its store cannot answer, and may safely be called again.

/** Where a call stands. It only moves rightwards; a call that is unknown to Redis is `done`. */
export type CallState = 'queued' | 'intent' | 'permitted' | 'sending' | 'ended' | 'done';

/** `lost` is for a repeat after a wipe or a failover: Redis cannot tell whether the call has run. */
export type Enqueued = 'queued' | 'revoked' | 'backlog_full' | 'partition_empty' | 'lost' | 'not_written';

export type Fenced =
  /** `leftMs` is the time until the call's deadline. */
  | { kind: 'send'; sentBefore: boolean; leftMs: number }
  /** The attempt holds the fence, but Redis's replicas did not have it in time. */
  | { kind: 'unconfirmed'; sentBefore: boolean }
  | { kind: 'past_deadline' }
  | { kind: 'revoked' }
  | { kind: 'expired' }
  | { kind: 'disconnected' }
  | { kind: 'cancelled' }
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
  readonly steps: StepJournal;
  /** Throws only where the call may have been written. To repeat it then, give the very same `call`. */
  enqueue(call: CallMessage, bounds: { timeoutMs: number; backlogBytesMax: number }): Promise<Enqueued>;
  /** Counts the call against its agent's rate. Gives 0, or the milliseconds until there is room. */
  takeRate(call: Call, requestsPerMinute: number): Promise<number>;
  /** Takes the claim, spends the approvals, adds to the totals and enqueues the permit, or does none of these. */
  admit(call: CallMessage, next: PermitMessage | OutcomeOf<'intent'>, terms: Terms): Promise<Admitted>;
  /** Ends a call that lacks an approval, unless its claim shows that it has already run. */
  hold(
    call: CallMessage,
    outcome: OutcomeOf<'outcome'> & { decision: Allowance },
    claim?: Claim,
    asking?: NewRequest,
  ): Promise<Exclude<Admitted, { kind: 'over_limit' | 'over_budget' }>>;
  /** Hands a permit to dispatch, now that its intent is committed. */
  forward(permit: PermitMessage): Promise<void>;
  /** Records "sending". No byte may go to the vendor unless this gives `send`. */
  fence(call: Call, attempt: Id<'att'>, resendable: boolean, revocable?: string): Promise<Fenced>;
  isDisconnected(workspace: string, connection: Connection): Promise<boolean>;
  /** Tells the caller's edge replica, ahead of the reply. It may be dropped. */
  progress(call: Call, message: ProgressMessage): Promise<void>;
  end(outcome: OutcomeOf<'outcome' | 'replay'>, only: EndCondition): Promise<Ended>;
  /** Sends receipts something that moves no call. */
  report(message: Exclude<OutcomeMessage, { kind: 'intent' | 'outcome' | 'replay' }>): Promise<void>;
  /**
   * Answers the caller, settles the claim and the totals, and wakes any twins. Only for a committed receipt.
   * It does nothing for a call that Redis does not know.
   */
  complete(outcome: OutcomeOf<'outcome' | 'replay'>, reply: ReplyMessage): Promise<'done' | 'unknown_call'>;
  /** To `asker`, which is a `claimantOf`, another's call is `done`, like one that never was. */
  stateOf(call: { workspace: string; receiptId: Id<'rcpt'> }, asker?: string): Promise<CallState>;
  /** With a `caseId` the key is a worker's token, and one that has expired counts too. */
  isRevoked(key: { workspace: string; keyId: string; caseId?: string }): Promise<boolean>;
}

export interface Approvals {
  find(home: Home, id: Id<'apr'>): Promise<Approval | undefined>;
  ofCall(home: Home, fingerprint: string): Promise<ApprovalsRead>;
  /** Does nothing unless the approval is pending. */
  decide(
    home: Home,
    approval: { id: Id<'apr'>; agent: string },
    state: 'approved' | 'rejected',
    reason: string,
  ): Promise<void>;
}

export interface Snapshots {
  /** The current snapshot as last heard, which may be a moment old. */
  current(home: Home): Promise<Snapshot>;
  /** The current snapshot, asking the store first. */
  latest(home: Home): Promise<Snapshot>;
  pinned(home: Home, version: number): Promise<Snapshot | undefined>;
  /** Finds a workspace by name alone, as last heard, for a request that has no key. */
  locate(workspace: string): { home: Home; snapshot: Snapshot } | undefined;
}

export interface KeyCache {
  find(hash: string): Promise<KeyRecord | undefined>;
  /** A revoked record always wins, whichever is written first. */
  put(hash: string, record: KeyRecord): Promise<void>;
}

export interface SealedSecrets {
  find(home: Home, name: string): Promise<string | undefined>;
}
