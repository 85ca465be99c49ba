import {
  type Admitted,
  type Call,
  type CallMessage,
  type CallState,
  type EndCondition,
  type Ended,
  type Enqueued,
  type Fenced,
  type Home,
  type Id,
  messageOf,
  NotReady,
  type OutcomeOf,
  type PermitMessage,
  reachedSending,
  type ReplyMessage,
  type Ring,
  type StreamName,
} from '#libs/contracts';
import type { RedisLink } from '#libs/redis';
import { names } from './names.js';
import { ADMIT, COMPLETE, END, ENQUEUE, FENCE, FORWARD, REPORT, TAKE_RATE } from './ring-scripts.js';

/** Gives the ring of any partition. */
export function ringsOf(link: RedisLink): (partition: number) => Ring {
  return (partition) => new RedisRing(link, partition);
}

class RedisRing implements Ring {
  constructor(
    private readonly link: RedisLink,
    private readonly partition: number,
  ) {}

  async enqueue(
    call: CallMessage,
    bounds: { timeoutMs: number; backlogBytesMax: number },
  ): Promise<Enqueued> {
    if (!this.link.connected) return 'not_written';
    const keys = [
      this.state(call),
      this.stream('calls'),
      this.backlog(),
      names.filled(this.link.keys, this.partition),
      this.revoked(call),
    ];
    try {
      return await this.link.eval(ENQUEUE, keys, [
        JSON.stringify(call),
        call.keyId,
        bounds.timeoutMs,
        bounds.backlogBytesMax,
      ]);
    } catch (error) {
      // Redis turns these away before the script starts.
      if (error instanceof NotReady && /^(OOM|LOADING|READONLY|MISCONF)/.test(messageOf(error.cause)))
        return 'not_written';
      throw error;
    }
  }

  takeRate(call: Call, requestsPerMinute: number): Promise<number> {
    return this.link.eval(
      TAKE_RATE,
      [this.own(call, `rate:${call.agent}`)],
      [call.receiptId, requestsPerMinute],
    );
  }

  async admit(
    call: CallMessage,
    next: PermitMessage | OutcomeOf<'intent'>,
    claim: { fingerprint: string; quota: number },
  ): Promise<Admitted> {
    const [state, stream] =
      next.kind === 'intent' ? (['intent', 'outcomes'] as const) : (['permitted', 'permits'] as const);
    const claimArgs = call.idempotencyDigest
      ? [claim.fingerprint, claim.quota, JSON.stringify(call)]
      : ['', 0, ''];
    const [kind, of] = await this.link.eval<[Admitted['kind'], Id<'rcpt'>]>(
      ADMIT,
      [this.state(call), this.heads(), this.stream(stream), ...this.claimKeys(call)],
      [
        call.workspace,
        next.decision.snapshotVersion,
        state,
        JSON.stringify(next),
        call.receiptId,
        ...claimArgs,
      ],
    );
    return kind === 'replay' ? { kind, of } : { kind };
  }

  async forward(permit: PermitMessage): Promise<void> {
    await this.link.eval(FORWARD, [this.state(permit), this.stream('permits')], [JSON.stringify(permit)]);
  }

  async fence(call: Call, attempt: Id<'att'>, resendable: boolean): Promise<Fenced> {
    const [kind, sentBefore] = await this.link.eval<[Fenced['kind'], number?]>(
      FENCE,
      [this.state(call), this.revoked(call)],
      [attempt, call.keyId, Number(resendable)],
    );
    return kind === 'send' ? { kind, sentBefore: sentBefore === 1 } : { kind };
  }

  async end(outcome: OutcomeOf<'outcome' | 'replay'>, only: EndCondition): Promise<Ended> {
    const [kind, state, sentAt] = await this.link.eval<[Ended['kind'], CallState, string | null]>(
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

  async report(message: OutcomeOf<'late_answer' | 'change'>): Promise<void> {
    await this.link.eval(REPORT, [this.stream('outcomes')], [JSON.stringify(message)]);
  }

  async complete(call: Call, reply: ReplyMessage): Promise<void> {
    const claimFate = reachedSending(reply.receipt.outcome) ? 'keep' : 'release';
    const replies = this.link.keys.replies(this.partition, call.replyTo);
    await this.link.eval(
      COMPLETE,
      [this.state(call), this.backlog(), replies, this.stream('calls'), ...this.claimKeys(call)],
      [call.receiptId, JSON.stringify(reply), call.idempotencyDigest ? claimFate : ''],
    );
  }

  private home({ workspace }: Call): Home {
    return { workspace, partition: this.partition };
  }

  private own(call: Call, rest: string): string {
    return this.link.keys.workspace(this.home(call), rest);
  }

  private state(call: Call): string {
    return this.own(call, `call:${call.receiptId}`);
  }

  private claimKeys(call: Call): string[] {
    const claim = this.own(call, `claim:${call.agent}:${call.idempotencyDigest ?? ''}`);
    return [claim, `${claim}:twins`, this.own(call, 'claims')];
  }

  private revoked(call: Call): string {
    return names.revoked(this.link.keys, this.home(call));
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
