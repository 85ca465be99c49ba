import { oncePer, type Policy, type Snapshot } from '#libs/contracts';
import { approvalRuleOf } from './approval.js';
import { parseRule } from './rule.js';

/** The group whose approval lifts a policy, if any does. Parsing is slow, so most policies go without. */
export const liftedBy = oncePer((policy: Policy): string | undefined => {
  const parsed = policy.text.includes('approvers') && parseRule(policy.text);
  return parsed && 'rule' in parsed ? approvalRuleOf(policy, parsed.rule)?.group : undefined;
});

/** Whether some policy holds calls for approval. */
export function canHold({ policies }: Snapshot): boolean {
  return policies.some(liftedBy);
}
