import {
  BUDGET_SCOPES,
  type Budgets,
  type Home,
  NotReady,
  type Outcome,
  type OutcomeOf,
  type OverBudget,
  reachedSending,
  type SpendTotal,
  type Standing,
} from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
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
}

/** As `overBudget` takes them in Lua. */
export function limitArgsOf(budgets: Budgets): (number | '')[] {
  return BUDGET_SCOPES.map((scope) => budgets[scope] ?? '');
}

/** Reads what `overBudget` gave in Lua. */
export function overBudgetOf([, scope, spent, reserved]: unknown[]): OverBudget {
  return {
    kind: 'over_budget',
    scope: BUDGET_SCOPES[scope as 0 | 1 | 2],
    spentMicroUsd: Number(spent),
    reservedMicroUsd: Number(reserved),
  };
}

/** As `closeBudget` takes it in Lua. Empty for a call that has no price, or was not sent. */
export function toolSettlementOf(call: OutcomeOf<'outcome' | 'replay'>, outcome: Outcome): string {
  const { receiptId: id, workspace, agent, keyId, decision } = call;
  if (!decision?.priceMicroUsd || !reachedSending(outcome)) return '';
  const use = { kind: 'tool', name: decision.tool?.id, at: decision.decidedAt, outcome, durationMs: 0 };
  return JSON.stringify({ v: 1, id, workspace, agent, keyId, ...use, microUsd: decision.priceMicroUsd });
}
