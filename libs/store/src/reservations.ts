import {
  accountsOf,
  type Actor,
  type AgentLimits,
  type Bill,
  caseMarkOf,
  type ErrorBody,
  type Home,
  type Id,
  isId,
  type ModelCallMessage,
  type ModelPermit,
  type ModelReplyMessage,
  payerOf,
  type ReservationId,
  type Reservations,
  type Reserved,
  sponsorOf,
  totalTokensOf,
} from '#libs/contracts';
import type { RedisLink } from '#libs/redis';
import { budgetKeysOf, limitArgsOf, overBudgetOf } from './budgets.js';
import { settleLost } from './lost-calls.js';
import { names } from './names.js';
import { AS_LEASED, ASK, CLOSE, LAPSED, REFUSE, RENEW, RESERVE, START } from './reservation-scripts.js';

const BATCH_SIZE = 500;

/** Gives the reservations of any partition. */
export function reservationsOf(link: RedisLink): (partition: number) => Reservations {
  return (partition) => new RedisReservations(link, partition);
}

class RedisReservations implements Reservations {
  constructor(
    private readonly link: RedisLink,
    private readonly partition: number,
  ) {}

  ask(call: ModelCallMessage, waitMs: number): ReturnType<Reservations['ask']> {
    const { keys } = this.link;
    return this.link.evalBatched(
      this.partition,
      ASK,
      [
        this.reservation(call),
        keys.stream(this.partition, 'model-calls'),
        keys.stream(this.partition, 'settlements'),
        names.filled(keys, this.partition),
        names.revoked(keys, this.home(call)),
      ],
      [JSON.stringify(call), call.keyId, waitMs, call.work ? AS_LEASED : (call.keyExpiresAt ?? '')],
    );
  }

  async reserve(
    call: ModelCallMessage,
    permit: ModelPermit,
    limits: AgentLimits,
    leaseMs: number,
  ): Promise<Reserved> {
    const { keys } = this.link;
    const home = this.home(call);
    const answer = await this.link.evalBatched<[Reserved['kind'], number]>(
      this.partition,
      RESERVE,
      [
        this.reservation(call),
        names.heads(keys, this.partition),
        ...budgetKeysOf(keys, home, call),
        this.leases(),
        names.requestLog(keys, home, sponsorOf(call)),
        this.tokenLog(call),
        keys.replies(this.partition, call.replyTo),
      ],
      [
        call.workspace,
        call.id,
        permit.snapshotVersion,
        JSON.stringify(permit),
        call.keyId,
        accountsOf({ workspace: call.workspace, ...payerOf(call) }).join(' '),
        permit.reservedMicroUsd,
        permit.reservedTokens,
        limits.requestsPerMinute ?? '',
        limits.tokensPerMinute ?? '',
        leaseMs,
        ...limitArgsOf(limits.budgets),
      ],
    );
    const [kind, retryAfterMs] = answer;
    if (kind === 'over_budget') return overBudgetOf(answer);
    return kind === 'over_requests' || kind === 'over_tokens' ? { kind, retryAfterMs } : { kind };
  }

  refuse(call: ModelCallMessage, error: ErrorBody, version?: number): ReturnType<Reservations['refuse']> {
    const { keys } = this.link;
    return this.link.eval(
      REFUSE,
      [this.reservation(call), names.heads(keys, this.partition), keys.replies(this.partition, call.replyTo)],
      [call.workspace, call.id, version ?? '', JSON.stringify({ v: 1, error } satisfies ModelReplyMessage)],
    );
  }

  async release(call: ReservationId & Actor): Promise<void> {
    await this.close(call, 'release', [0, 0, '']);
  }

  async start(id: ReservationId, holder: Id<'att'>, leaseMs: number): ReturnType<Reservations['start']> {
    const [keys, home] = [this.link.keys, this.home(id)];
    const start = (...more: string[]) =>
      this.link.evalReplicated<string>(
        this.partition,
        START,
        [this.reservation(id), this.leases(), names.revoked(keys, home), ...more],
        [leaseOf(id), holder, leaseMs],
      );
    let answer = await start();
    if (isId('key', answer.reply)) answer = await start(names.lease(keys, home, answer.reply));
    const { reply, confirmed } = answer;
    if (reply === 'revoked' || reply === 'unusable') return reply;
    const permit = JSON.parse(reply) as ModelPermit;
    if (confirmed) return permit;
    await this.close(permit, 'settle', [0, 0, '']);
    return 'unconfirmed';
  }

  async renew(ids: ReservationId[], leaseMs: number): Promise<void> {
    for (let at = 0; at < ids.length; at += BATCH_SIZE)
      await this.link.eval(RENEW, [this.leases()], [leaseMs, ...ids.slice(at, at + BATCH_SIZE).map(leaseOf)]);
  }

  async settle(permit: ModelPermit, bill: Bill): Promise<void> {
    const tokens = bill.tokens ? totalTokensOf(bill.tokens) : 0;
    const settlement = settlementOf(permit, bill);
    if ((await this.close(permit, 'settle', [bill.microUsd, tokens, settlement])) === 'gone')
      await settleLost(this.link, this.home(permit), permit.decidedAt, settlement);
  }

  async expire(): Promise<void> {
    for (let more = true; more;) {
      const lapsed = await this.link.eval<string[]>(LAPSED, [this.leases()], [BATCH_SIZE]);
      await Promise.all(lapsed.map((lease) => this.expireOne(lease)));
      more = lapsed.length === BATCH_SIZE;
    }
  }

  private async expireOne(lease: string): Promise<void> {
    const [workspace, id] = lease.split(' ') as [string, Id<'att'>];
    const stored = await this.link.run((redis) => redis.hget(this.reservation({ workspace, id }), 'permit'));
    if (stored === null) return this.release({ workspace, id, agent: '' });
    const permit = JSON.parse(stored) as ModelPermit;
    const microUsd = permit.reservedMicroUsd;
    const settlement = settlementOf(permit, { outcome: 'unknown', microUsd, partial: true, durationMs: 0 });
    await this.close(permit, 'expire', [microUsd, permit.reservedTokens, settlement]);
  }

  private close(
    call: ReservationId & Actor,
    how: 'release' | 'settle' | 'expire',
    bill: [microUsd: number, tokens: number, settlement: string],
  ): Promise<string | null> {
    const { keys } = this.link;
    return this.link.evalBatched(
      this.partition,
      CLOSE,
      [
        this.reservation(call),
        this.leases(),
        ...budgetKeysOf(keys, this.home(call), call),
        this.tokenLog(call),
        keys.stream(this.partition, 'settlements'),
      ],
      [leaseOf(call), how, ...bill],
    );
  }

  private home({ workspace }: { workspace: string }): Home {
    return { workspace, partition: this.partition };
  }

  private reservation(id: ReservationId): string {
    return this.link.keys.workspace(this.home(id), `reservation:${id.id}`);
  }

  private tokenLog(call: { workspace: string } & Actor): string {
    return this.link.keys.workspace(this.home(call), `tokens:${sponsorOf(call)}`);
  }

  private leases(): string {
    return this.link.keys.partition(this.partition, 'reservation-leases');
  }
}

function leaseOf({ workspace, id }: ReservationId): string {
  return `${workspace} ${id}`;
}

/** All of a `SettlementMessage` but what the script adds. */
function settlementOf(permit: ModelPermit, bill: Bill): string {
  const { id, workspace, served, decidedAt, traceparent } = permit;
  return JSON.stringify({
    v: 1,
    traceparent,
    id,
    workspace,
    ...payerOf(permit),
    ...caseMarkOf(permit),
    kind: 'model',
    name: served,
    at: decidedAt,
    ...bill,
  });
}
