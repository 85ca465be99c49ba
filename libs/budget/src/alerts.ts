import {
  accountsOf,
  BUDGET_SCOPES,
  formatUsd,
  type Notice,
  type SettlementMessage,
  type Snapshot,
} from '#libs/contracts';
import { agentOf } from '#libs/route';
import { budgetsOf } from './budgets.js';

/** A notice for each threshold that this charge took an account past. One charge alone crosses each. */
export function alertsOf(snapshot: Snapshot, settlement: SettlementMessage): Notice[] {
  const { workspace, keyId, month, microUsd, spent } = settlement;
  const agent = agentOf(snapshot, settlement.agent);
  if (!snapshot.budgetAlerts || !spent) return [];
  const budgets = agent ? budgetsOf(snapshot, agent) : { workspace: snapshot.budgetMicroUsd };
  const { budgetAlerts: percents } = snapshot;
  return BUDGET_SCOPES.flatMap((scope, index) => {
    const [budgetMicroUsd, spentMicroUsd = 0] = [budgets[scope], spent[index]];
    if (budgetMicroUsd === undefined) return [];
    const reaches = (amount: number, percent: number): boolean =>
      BigInt(amount) * 100n >= BigInt(budgetMicroUsd) * BigInt(percent);
    const name = { workspace, agent: settlement.agent, key: keyId }[scope];
    return percents
      .filter((percent) => reaches(spentMicroUsd, percent) && !reaches(spentMicroUsd - microUsd, percent))
      .map((percent) => ({
        id: ['budget', month, accountsOf(settlement)[index], budgetMicroUsd, percent].join('_'),
        type: 'budget.threshold',
        at: new Date(settlement.at + settlement.durationMs).toISOString(),
        text: `The ${scope} ${name} has spent $${formatUsd(spentMicroUsd)} in ${month}, which reaches ${percent}% of its $${formatUsd(budgetMicroUsd)} budget.`,
        data: { scope, name, month, percent, spentMicroUsd, budgetMicroUsd },
      }));
  });
}
