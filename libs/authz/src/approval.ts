import { createHash } from 'node:crypto';
import { type ApprovalRule, Name, type Policy, suggestion } from '#libs/contracts';
import { CALL_MODEL, type World } from './entities.js';
import type { Rule } from './rule.js';
import { type Finding, placeOf, type Statement } from './statements.js';

const MEND = 'Write a forbid with `@approvers("group")` and `unless { context.approved }`.';

/** What an approval must be given for to lift this policy. Undefined if none can. */
export function approvalRuleOf({ id, text }: Policy, rule: Rule): ApprovalRule | undefined {
  const group = rule.annotations.approvers;
  if (!group || rule.effect !== 'forbid' || rule.approvedSigns.length === 0) return undefined;
  return { policy: id, digest: createHash('sha256').update(text).digest('hex'), group };
}

/** An approval does one thing: it lifts a forbid that names who may give it. Any other use is refused. */
export function approvalFindings(statement: Statement, rule: Rule, { people = [] }: World): Finding[] {
  const { effect, annotations, approvedSigns, action, resource } = rule;
  const atUse = placeOf(statement, 'approved', 'context');
  const atAnnotation = placeOf(statement, 'approvers', '@');
  const error = (at: number, message: string): Finding[] => [{ severity: 'error', at, message }];
  const isAnnotated = 'approvers' in annotations;

  if (approvedSigns.length === 0) {
    return isAnnotated ? error(atAnnotation, `No approval can lift this policy. ${MEND}`) : [];
  }
  if (effect === 'permit') return error(atUse, `A permit cannot depend on \`context.approved\`. ${MEND}`);
  if (approvedSigns.some((sign) => sign !== -1)) {
    const message = 'An approval may only lift a forbid, and here it could make one match.';
    return error(atUse, `${message} Write \`unless { context.approved }\`.`);
  }
  const actions = action.equals ? [action.equals] : action.within;
  const resourceType = resource.type ?? resource.equals?.type;
  if (actions?.every(({ id }) => id === CALL_MODEL) || resourceType === 'Model') {
    return error(atUse, 'A model call cannot be held for approval. Remove `context.approved`.');
  }
  if (!isAnnotated) {
    return error(atUse, 'Nobody could approve this. Name the group that may, as in `@approvers("finance")`.');
  }
  const group = Name.safeParse(annotations.approvers).data;
  if (group === undefined) {
    const message = '@approvers takes the name of one group, as in `@approvers("finance")`.';
    return error(atAnnotation, `${message} To need two groups, write a forbid for each.`);
  }
  const groups = new Set(people.flatMap(({ groups }) => groups));
  if (groups.has(group)) return [];
  const message = `No person is in the group \`${group}\`, so nobody can approve what this policy holds.`;
  return [{ severity: 'warning', at: atAnnotation, message: message + suggestion(group, groups) }];
}
