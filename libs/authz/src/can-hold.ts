import { oncePer, type Snapshot } from '#libs/contracts';
import { approvalRuleOf } from './approval.js';
import { parseRule } from './rule.js';

/** Whether some policy holds calls for approval. Edge asks, so it parses as few policies as it can. */
export const canHold = oncePer(({ policies }: Snapshot): boolean =>
  policies.some((policy) => {
    const parsed = policy.text.includes('approvers') && parseRule(policy.text);
    return parsed && 'rule' in parsed && approvalRuleOf(policy, parsed.rule) !== undefined;
  }),
);
