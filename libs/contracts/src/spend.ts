import { z } from 'zod';
import type { ErrorBody } from './errors.js';
import { type Id, idSchema, Name } from './ids.js';
import type { ModelCallMessage, ModelPermit } from './models.js';
import { TokenUsage } from './money.js';
import { Outcome } from './receipt.js';
import { type Actor, CaseMark } from './work.js';

/** Every charge counts against all three. */
export const BUDGET_SCOPES = ['workspace', 'agent', 'key'] as const;
export type BudgetScope = (typeof BUDGET_SCOPES)[number];

/** Micro-USD for a calendar month, in UTC. That of a case's `binding` is for its whole life. */
export type Budgets = Partial<Record<BudgetScope | 'binding', number>>;

export interface Standing {
  spentMicroUsd: number;
  reservedMicroUsd: number;
}

export interface OverBudget extends Standing {
  kind: 'over_budget';
  scope: keyof Budgets;
}

/** What one account spent in one month. */
export interface SpendTotal {
  workspace: string;
  /** As YYYY-MM. */
  month: string;
  account: string;
  microUsd: number;
}

export function accountOf(scope: BudgetScope, name: string): string {
  return `${scope}:${name}`;
}

/** The accounts that a charge goes to, in the order of `BUDGET_SCOPES`. */
export function accountsOf({
  workspace,
  agent,
  keyId,
}: Record<'workspace' | 'agent' | 'keyId', string>): string[] {
  return [accountOf('workspace', workspace), accountOf('agent', agent), accountOf('key', keyId)];
}

const bill = {
  outcome: Outcome,
  microUsd: z.int().nonnegative(),
  tokens: TokenUsage.optional(),
  /** The provider gave no final count, so the charge is an estimate or the whole reservation. */
  partial: z.boolean().optional(),
  durationMs: z.int(),
};
export type Bill = z.infer<z.ZodObject<typeof bill>>;

/** Written once for each reservation that was started, by the script that closes it. */
export const SettlementMessage = z.looseObject({
  v: z.literal(1),
  traceparent: z.string().optional(),
  id: z.string(),
  workspace: Name,
  /** With `keyId`, who pays. */
  agent: Name,
  keyId: idSchema('key'),
  ...CaseMark.shape,
  kind: z.enum(['model', 'tool']),
  name: z.string(),
  at: z.int(),
  /** The month of the reservation, by Redis's clock. */
  month: z.string(),
  /** By each of its accounts, this charge included. Absent once that month is over. */
  spent: z.array(z.int()).optional(),
  /** Redis had lost the reservation, so no budget there has been charged yet. */
  lost: z.boolean().optional(),
  ...bill,
});
export type SettlementMessage = z.infer<typeof SettlementMessage>;

export interface ReservationId {
  workspace: string;
  id: Id<'att'>;
}

export interface AgentLimits {
  budgets: Budgets;
  requestsPerMinute?: number;
  tokensPerMinute?: number;
}

export type Reserved =
  | { kind: 'permitted' | 'moved_on' | 'stale_snapshot' }
  | { kind: 'over_requests' | 'over_tokens'; retryAfterMs: number }
  | OverBudget;

/**
 * The model calls of one partition. An attempt goes from `asked` to `reserved`, and from there is either
 * released, or `started` and then settled. Every method throws `NotReady` when Redis cannot answer.
 */
export interface Reservations {
  /** Policy has `waitMs` to decide, and after that reserves nothing. */
  ask(
    call: ModelCallMessage,
    waitMs: number,
  ): Promise<'queued' | 'revoked' | 'backlog_full' | 'partition_empty'>;
  /** Takes from every limit or from none. It answers edge only where it permits. */
  reserve(
    call: ModelCallMessage,
    permit: ModelPermit,
    limits: AgentLimits,
    leaseMs: number,
  ): Promise<Reserved>;
  refuse(
    call: ModelCallMessage,
    error: ErrorBody,
    snapshotVersion?: number,
  ): Promise<'denied' | 'moved_on' | 'stale_snapshot'>;
  /** Gives back a reservation that has not started. */
  release(call: ReservationId & Actor): Promise<void>;
  /** Gives the permit to the first `holder` that asks, and to no other. If Redis's replicas do not confirm that, it is given back. */
  start(
    id: ReservationId,
    holder: Id<'att'>,
    leaseMs: number,
  ): Promise<ModelPermit | 'revoked' | 'unusable' | 'unconfirmed'>;
  renew(ids: ReservationId[], leaseMs: number): Promise<void>;
  settle(permit: ModelPermit, bill: Bill): Promise<void>;
  /** Closes those whose lease has lapsed: unused ones are released, and started ones charged in full. */
  expire(): Promise<void>;
}
