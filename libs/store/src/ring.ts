import {
  accountsOf,
  type Admitted,
  type Allowance,
  type Call,
  type CallMessage,
  type CallState,
  type Claim,
  claimantOf,
  claimNameOf,
  claimWindowMs,
  type Connection,
  type Decision,
  type EndCondition,
  type Ended,
  type Enqueued,
  type Fenced,
  type Home,
  type Id,
  keptAfter,
  messageOf,
  type NewRequest,
  NotReady,
  type OutcomeOf,
  payerOf,
  type PermitMessage,
  type ProgressMessage,
  type ReplyMessage,
  revocableOf,
  type Ring,
  sponsorOf,
  type StepJournal,
  type StreamName,
  type Terms,
} from '#libs/contracts';
import type { RedisLink, Script } from '#libs/redis';
import { sendProgress } from '#libs/streams';
import { ADMIT, HOLD } from './admit-scripts.js';
import { budgetKeysOf, limitArgsOf, overBudgetOf, toolSettlementOf } from './budgets.js';
import { names } from './names.js';
import { COMPLETE, END, ENQUEUE, FENCE, FORWARD, READ_ERA, REPORT, TAKE_RATE } from './ring-scripts.js';
import { journalOf } from './steps.js';

/** What follows the kind in a reply of the admitting scripts. */
const ADMITTED_FIELDS: Partial<Record<Admitted['kind'], string[]>> = {
  replay: ['of', 'agent'],
  conflict: ['of', 'agent'],
  over_limit: ['charge', 'used'],
  over_requests: ['retryAfterMs'],
  outdated: ['now'],
};

// Redis gives these before a script starts.
const TURNED_AWAY = /^(OOM|LOADING|READONLY|MISCONF|NOREPLICAS|CLUSTERDOWN|TRYAGAIN|MOVED|ASK)/;

interface ScriptInput {
  keys: string[];
  args: (string | number)[];
}

type InWorkspace = Pick<Call, 'workspace'>;

interface Eras {
  /** Of each partition, as last heard. */
  latest: Map<number, string>;
  /** From before the first write of each call that may have been written. */
  first: WeakMap<CallMessage, string>;
}

/** Gives the ring of any partition. */
export function ringsOf(link: RedisLink): (partition: number) => Ring {
  const eras: Eras = { latest: new Map(), first: new WeakMap() };
  return (partition) => new RedisRing(link, partition, eras);
}

class RedisRing implements Ring {
  constructor(
    private readonly link: RedisLink,
    private readonly partition: number,
    private readonly eras: Eras,
  ) {}

  get steps(): StepJournal {
    return journalOf(this.link, (call) => this.state(call));
  }

  async enqueue(
    call: CallMessage,
    bounds: { timeoutMs: number; backlogBytesMax: number },
  ): Promise<Enqueued> {
    if (!this.link.reaches(this.backlog())) return 'not_written';
    const { latest, first } = this.eras;
    const filled = names.filled(this.link.keys, this.partition);
    const before =
      first.get(call) ??
      latest.get(this.partition) ??
      (await this.link.eval<string>(READ_ERA, [filled], []).catch(() => undefined));
    if (before === undefined) return 'not_written';
    const keys = [this.state(call), this.stream('calls'), this.backlog(), filled, this.revoked(call)];
    try {
      const [enqueued, era] = await this.eval<[Enqueued, string]>(ENQUEUE, keys, [
        JSON.stringify(call),
        call.keyId,
        bounds.timeoutMs,
        bounds.backlogBytesMax,
        claimantOf(call),
        first.get(call) ?? '',
      ]);
      latest.set(this.partition, era);
      return enqueued;
    } catch (error) {
      if (error instanceof NotReady && TURNED_AWAY.test(messageOf(error.cause))) return 'not_written';
      first.set(call, before);
      throw error;
    }
  }

  takeRate(call: Call, requestsPerMinute: number): Promise<number> {
    return this.eval(TAKE_RATE, [this.requestLog(call)], [call.receiptId, requestsPerMinute]);
  }

  admit(
    call: CallMessage,
    next: PermitMessage | OutcomeOf<'intent'>,
    { claim, approvals, charges, budgets = {}, requestsPerMinute }: Terms,
  ): Promise<Admitted> {
    const [state, stream] =
      next.kind === 'intent' ? (['intent', 'outcomes'] as const) : (['permitted', 'permits'] as const);
    return this.open(ADMIT, call, next, stream, claim, {
      keys: [
        ...approvals.map(({ id }) => names.approval(this.link.keys, this.home(call), id)),
        ...charges.map(({ counter }) => this.total(call, counter)),
        ...budgetKeysOf(this.link.keys, this.home(call), call),
        this.requestLog(call),
      ],
      args: [
        state,
        claim?.quota ?? 0,
        claimWindowMs(next.decision),
        approvals.length,
        ...charges.flatMap(({ amount, max, from, until }) => [amount, max, from, until]),
        next.decision.priceMicroUsd ?? '',
        accountsOf({ workspace: call.workspace, ...payerOf(call) }).join(' '),
        ...limitArgsOf(budgets),
        requestsPerMinute ?? '',
      ],
    });
  }

  hold(
    call: CallMessage,
    outcome: OutcomeOf<'outcome'> & { decision: Allowance },
    claim?: Claim,
    asking?: NewRequest,
  ): ReturnType<Ring['hold']> {
    const more = asking ? this.requesting(call, asking) : { keys: [], args: [] };
    return this.open(HOLD, call, outcome, 'outcomes', claim, more) as ReturnType<Ring['hold']>;
  }

  async forward(permit: PermitMessage): Promise<void> {
    await this.eval(FORWARD, [this.state(permit), this.stream('permits')], [JSON.stringify(permit)]);
  }

  async fence(call: Call, attempt: Id<'att'>, resendable: boolean, revocable = ''): Promise<Fenced> {
    const { reply, confirmed, waitedMs } = await this.link.evalReplicated<[Fenced['kind'], number?, number?]>(
      this.partition,
      FENCE,
      [
        this.state(call),
        this.revoked(call),
        this.disconnections(call),
        ...(call.work ? [this.lease(call)] : []),
      ],
      [attempt, call.keyId, Number(resendable), call.keyExpiresAt ?? '', revocable],
    );
    const [kind, resent, untilDeadlineMs = 0] = reply;
    const [sentBefore, leftMs] = [resent === 1, untilDeadlineMs - waitedMs];
    if (kind !== 'send') return { kind } as Fenced;
    return confirmed && leftMs >= 0 ? { kind, sentBefore, leftMs } : { kind: 'unconfirmed', sentBefore };
  }

  progress(call: Call, message: ProgressMessage): Promise<void> {
    return sendProgress(
      this.link,
      this.link.keys.replies(this.partition, call.replyTo),
      call.receiptId,
      message,
    );
  }

  async end(outcome: OutcomeOf<'outcome' | 'replay'>, only: EndCondition): Promise<Ended> {
    const [kind, state, sentAt] = await this.eval<[Ended['kind'], CallState, string | null]>(
      END,
      [this.state(outcome), this.heads(), this.stream('outcomes')],
      [
        JSON.stringify(outcome),
        only.state,
        only.attempt ?? '',
        outcome.workspace,
        only.snapshotVersion ?? '',
      ],
    );
    return kind === 'elsewhere' ? { kind, state, sentAt: sentAt ? Number(sentAt) : undefined } : { kind };
  }

  async report(message: Parameters<Ring['report']>[0]): Promise<void> {
    await this.link.eval(REPORT, [this.stream('outcomes')], [JSON.stringify(message)]);
  }

  complete(call: OutcomeOf<'outcome' | 'replay'>, reply: ReplyMessage): ReturnType<Ring['complete']> {
    const { decision } = call;
    // Not the receipt's: an early event may have made that `failed`, and a later one can undo it.
    const ending = call.kind === 'outcome' ? call.ending : { outcome: reply.receipt.outcome };
    const { keepsClaim, keepsTotals } = keptAfter(ending, decision);
    const claimFate = keepsClaim ? 'keep' : 'release';
    const givenBack = (!keepsTotals && decision?.reserved) || [];
    return this.eval(
      COMPLETE,
      [
        this.state(call),
        this.backlog(),
        this.link.keys.replies(this.partition, call.replyTo),
        this.stream('calls'),
        ...this.claimKeys(call, decision),
        ...budgetKeysOf(this.link.keys, this.home(call), call),
        this.stream('settlements'),
        ...givenBack.map(({ counter }) => this.total(call, counter)),
      ],
      [
        call.receiptId,
        JSON.stringify(reply),
        call.idempotencyDigest || decision?.dedupe ? claimFate : '',
        claimWindowMs(decision),
        toolSettlementOf(call, ending.outcome),
        ...givenBack.map(({ amount }) => amount),
      ],
    );
  }

  async stateOf(call: Pick<Call, 'workspace' | 'receiptId'>, asker?: string): Promise<CallState> {
    const [state, agent] = await this.link.run((redis) => redis.hmget(this.state(call), 'state', 'agent'));
    return state && (asker === undefined || asker === agent) ? (state as CallState) : 'done';
  }

  async isDisconnected(workspace: string, connection: Connection): Promise<boolean> {
    const key = this.disconnections({ workspace });
    return Number(await this.link.run((redis) => redis.hget(key, revocableOf(connection)))) % 2 === 1;
  }

  async isRevoked(key: Parameters<Ring['isRevoked']>[0]): Promise<boolean> {
    if (key.caseId !== undefined) {
      const lease = await this.link.run((redis) => redis.get(this.lease(key)));
      return lease === 'revoked' || Number(lease) <= Date.now();
    }
    return (await this.link.run((redis) => redis.sismember(this.revoked(key), key.keyId))) === 1;
  }

  private eval<T>(script: Script, keys: string[], args: ScriptInput['args']): Promise<T> {
    return this.link.evalBatched(this.partition, script, keys, args);
  }

  /** Runs a script that begins with the checks of the snapshot and the claim. */
  private async open(
    script: Script,
    call: CallMessage,
    next: { decision: Allowance },
    stream: StreamName,
    claim: Claim | undefined,
    more: ScriptInput,
  ): Promise<Admitted> {
    const { decision } = next;
    const [kind, ...values] = await this.eval<[Admitted['kind'], ...unknown[]]>(
      script,
      [this.state(call), this.heads(), this.stream(stream), ...this.claimKeys(call, decision), ...more.keys],
      [
        call.workspace,
        decision.snapshotVersion,
        JSON.stringify(next),
        call.receiptId,
        claimantOf(call),
        ...(claim ? [claim.fingerprint, JSON.stringify(call)] : ['', '']),
        ...more.args,
      ],
    );
    if (kind === 'over_budget') return overBudgetOf([kind, ...values]);
    const fields = ADMITTED_FIELDS[kind]?.map((name, at) => [name, values[at]]) ?? [];
    return { kind, ...Object.fromEntries(fields) } as Admitted;
  }

  private requesting(call: Call, { request, fingerprint, read, quota }: NewRequest): ScriptInput {
    const [keys, home] = [this.link.keys, this.home(call)];
    const open = read.approvals.filter(({ state }) => state !== 'spent' && state !== 'expired');
    const listed = [...open.map((each) => each.request), request];
    return {
      keys: [
        names.approval(keys, home, request.id),
        names.approvalsOfCall(keys, home, fingerprint),
        names.pendingApprovals(keys, home, sponsorOf(call)),
      ],
      args: [
        request.id,
        JSON.stringify(request),
        request.expiresAt,
        read.revision,
        listed.map(({ id }) => id).join(' '),
        Math.max(...listed.map(({ expiresAt }) => expiresAt)),
        quota,
      ],
    };
  }

  private home({ workspace }: InWorkspace): Home {
    return { workspace, partition: this.partition };
  }

  private own(call: InWorkspace, rest: string): string {
    return this.link.keys.workspace(this.home(call), rest);
  }

  private state(call: Pick<Call, 'workspace' | 'receiptId'>): string {
    return names.call(this.link.keys, this.home(call), call.receiptId);
  }

  private requestLog(call: Call): string {
    return names.requestLog(this.link.keys, this.home(call), sponsorOf(call));
  }

  private total(call: Call, counter: string): string {
    return names.total(this.link.keys, this.home(call), counter);
  }

  private claimKeys(call: Call, decision: Decision | undefined): string[] {
    const claim = this.own(call, claimNameOf(call, decision));
    return [claim, `${claim}:twins`, names.claims(this.link.keys, this.home(call))];
  }

  private revoked(call: InWorkspace): string {
    return names.revoked(this.link.keys, this.home(call));
  }

  private lease(call: InWorkspace & { keyId: string }): string {
    return names.lease(this.link.keys, this.home(call), call.keyId);
  }

  private disconnections(call: InWorkspace): string {
    return names.disconnections(this.link.keys, this.home(call));
  }

  private heads(): string {
    return names.heads(this.link.keys, this.partition);
  }

  private backlog(): string {
    return this.link.keys.partition(this.partition, 'backlog-bytes');
  }

  private stream(name: StreamName): string {
    return this.link.keys.stream(this.partition, name);
  }
}
