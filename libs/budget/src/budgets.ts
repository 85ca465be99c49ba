import {
  type Agent,
  type Budgets,
  type ErrorBody,
  errorBody,
  formatUsd,
  type OverBudget,
  type Snapshot,
} from '#libs/contracts';

/** The budgets that bind an agent's calls. */
export function budgetsOf(snapshot: Snapshot, agent: Agent): Budgets {
  return {
    workspace: snapshot.budgetMicroUsd,
    agent: agent.budgetMicroUsd,
    key: agent.keyBudgetMicroUsd,
    binding: agent.work?.budgetMicroUsd,
  };
}

export function budgetRefusal(over: OverBudget, budgets: Budgets, microUsd: number): ErrorBody {
  const { scope, spentMicroUsd, reservedMicroUsd } = over;
  const left = Math.max((budgets[scope] ?? 0) - spentMicroUsd - reservedMicroUsd, 0);
  const held = reservedMicroUsd > 0 ? `, with $${formatUsd(reservedMicroUsd)} held for calls in flight` : '';
  const budget = scope === 'binding' ? "binding's budget for this case" : `${scope}'s monthly budget`;
  return errorBody(
    'budget_exceeded',
    `This call could cost $${formatUsd(microUsd)}, and the ${budget} has $${formatUsd(left)} left${held}. ` +
      'It was not sent. Tell the user, who can raise the budget.',
    { scope },
  );
}
