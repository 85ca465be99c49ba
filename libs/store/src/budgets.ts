import {
  type Actor,
  BUDGET_SCOPES,
  type Budgets,
  caseMarkOf,
  type Home,
  NotReady,
  type Outcome,
  type OutcomeOf,
  type OverBudget,
  payerOf,
  reachedSending,
  type SpendTotal,
  type Standing,
  type Work,
} from '#libs/contracts';
import { type Keyspace, type RedisLink, Script } from '#libs/redis';
import { BUDGET_LUA } from './budget-lua.js';
import { names } from './names.js';

const READ = new Script(
  'finishes',
  `${BUDGET_LUA}
if redis.call('EXISTS', KEYS[2]) == 0 then return {} end
local budget = readBudget(KEYS[1], ARGV[1])
return {whole(budget[1]), whole(budget[2])}`,
);

const RESTORE = new Script(
  'admits',
  `${BUDGET_LUA}
local account, month, spent = unpack(ARGV)
local budget = readBudget(KEYS[1], account)
if budget.month == month then moveBudget(budget, math.max(spent - budget[1], 0), 0) end`,
);

const RESTORE_BINDING = new Script(
  'admits',
  `${BUDGET_LUA}
moveBinding(KEYS[1], math.max(ARGV[1] - readBinding(KEYS[1]), 0), 0)`,
);

/** Control's view of this month's spend. */
export class RedisBudgets {
  constructor(private readonly link: RedisLink) {}

  async standingOf(home: Home, account: string): Promise<Standing> {
    const { keys } = this.link;
    const [spent, reserved] = await this.link.eval<string[]>(
      READ,
      [names.budget(keys, home), names.filled(keys, home.partition)],
      [account],
    );
    if (spent === undefined) throw new NotReady('its store is being restored');
    return { spentMicroUsd: Number(spent), reservedMicroUsd: Number(reserved) };
  }

  /** Raises an account to what SQL knows of it, so that losing Redis does not refill a budget. */
  async restore(home: Home, { account, month, microUsd }: SpendTotal): Promise<void> {
    await this.link.eval(RESTORE, [names.budget(this.link.keys, home)], [account, month, microUsd]);
  }

  /** The same for a binding, whose budget Redis also forgets once it has lain idle. */
  async restoreBinding(home: Home, work: Pick<Work, 'caseId' | 'binding'>, microUsd: number): Promise<void> {
    await this.link.eval(RESTORE_BINDING, [names.bindingBudget(this.link.keys, home, work)], [microUsd]);
  }
}

/** The workspace's and the binding's, as the scripts take them. */
export function budgetKeysOf(keys: Keyspace, home: Home, { work }: Actor): string[] {
  const budget = names.budget(keys, home);
  return [budget, work?.budgetMicroUsd === undefined ? budget : names.bindingBudget(keys, home, work)];
}

/** As `overAnyBudget` takes them in Lua. */
export function limitArgsOf(budgets: Budgets): (number | '')[] {
  return [budgets.binding ?? '', ...BUDGET_SCOPES.map((scope) => budgets[scope] ?? '')];
}

/** Reads what `overAnyBudget` gave in Lua. */
export function overBudgetOf([, scope, spent, reserved]: unknown[]): OverBudget {
  return {
    kind: 'over_budget',
    scope: BUDGET_SCOPES[scope as number] ?? 'binding',
    spentMicroUsd: Number(spent),
    reservedMicroUsd: Number(reserved),
  };
}

/** As `closeBudget` takes it in Lua. Empty for a call that has no price, or was not sent. */
export function toolSettlementOf(
  call: OutcomeOf<'outcome' | 'late_answer' | 'replay'>,
  outcome: Outcome,
): string {
  const { receiptId: id, workspace, decision } = call;
  if (!decision?.priceMicroUsd || !reachedSending(outcome)) return '';
  const use = { kind: 'tool', name: decision.tool?.id, at: decision.decidedAt, outcome, durationMs: 0 };
  return JSON.stringify({
    v: 1,
    id,
    workspace,
    ...payerOf(call),
    ...caseMarkOf(call),
    ...use,
    microUsd: decision.priceMicroUsd,
  });
}
