import { suggestion } from '#libs/contracts';
import { CASE_ATTRIBUTES, declaredScopeOf } from './case-type.js';
import type { World } from './entities.js';
import type { Rule } from './rule.js';
import { type Finding, placeOf, type Statement } from './statements.js';

const UNGUARDED = /unable to guarantee safety of access to optional attribute `case([.[][^`]*)?`/;

/** What no case has. Cedar lets these pass behind `has`, where they are just as wrong. */
export function caseFindings(statement: Statement, { caseUses }: Rule, world: World): Finding[] {
  const { cases = [] } = world;
  const members = [...declaredScopeOf(world).keys()];
  const isAllDeclared = cases.length > 0 && cases.every(({ scope }) => scope);
  return caseUses.flatMap(({ path, whole }): Finding[] => {
    const [attribute, member] = path;
    const error = (name: string, after: string, message: string): Finding[] => [
      { severity: 'error', at: placeOf(statement, name, after), message },
    ];
    if (attribute !== undefined && !CASE_ATTRIBUTES.includes(attribute)) {
      const fault = `A policy sees only the ${CASE_ATTRIBUTES.join(', ')} of a case, and not \`${attribute}\`.`;
      return error(attribute, 'case', fault + suggestion(attribute, CASE_ATTRIBUTES));
    }
    if (whole && member === undefined && (attribute ?? 'scope') === 'scope')
      return error('case', 'context', 'Name the member to compare, as in `context.case.scope.order_id`.');
    if (attribute !== 'scope' || member === undefined || !isAllDeclared || members.includes(member))
      return [];
    return error(
      member,
      'scope',
      `No case definition has \`${member}\` in its scope.${suggestion(member, members)}`,
    );
  });
}

/**
 * Cedar's complaint that a case, or a member of its scope, may be missing. A call on a case that lacks the
 * member is denied, as its author would wish. That calls on no case are denied too deserves a warning.
 */
export function unguardedCaseAsWarning(finding: Finding, { caseUses }: Rule): Finding[] {
  const unguarded = UNGUARDED.exec(finding.message);
  if (!unguarded) return [finding];
  if (unguarded[1] !== undefined || caseUses.some(({ path, whole }) => path.length === 0 && !whole))
    return [];
  const message =
    "Only a worker's call has a case, so any other call in this policy's scope is denied. To leave those alone, begin with `context has case &&`.";
  return [{ ...finding, severity: 'warning', message }];
}
