import {
  accountIdOf,
  type Agent,
  type CompiledWorkspace,
  msOf,
  partsOfName,
  type Person,
  type SignIn,
  UNLISTED,
} from '#libs/contracts';
import { ApprovalsSection, PersonSection } from './schema/people.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

/** Compiles `people` and `approvals`, and checks that each agent's owner is a person. */
export function compilePeople(
  root: Place,
  agents: Agent[],
  signIn?: SignIn,
): Pick<CompiledWorkspace, 'people' | 'approvalLifetimeMs'> {
  const names = root.at('people').keys;
  const people: Person[] = [];
  for (const name of names) {
    const place = root.at('people', name);
    const { groups, slack, subject } = draftOf(place, PersonSection);
    const twin = slack && people.find((other) => other.slack === slack);
    if (twin) place.at('slack').problem(`is also the Slack id of ${twin.name}`);
    if (partsOfName(name)?.stem === UNLISTED)
      root
        .at('people')
        .keyOf(name)
        .problem('names of this form are given to people who sign in; use "subject"');
    const accountId = subject && signIn && accountIdOf({ issuer: signIn.issuer, subject });
    const same = accountId && people.find((other) => other.accountId === accountId);
    if (same) place.at('subject').problem(`is also the subject of ${same.name}`);
    if (!subject && groups?.length && root.at('agent_templates').keys.length > 0)
      place.warn('has no "subject", so cannot approve calls from agent templates: any could be their own');
    if (!subject && signIn?.admin?.approvers.length && agents.some(({ owner }) => owner === name))
      place.warn('has no "subject", so only those under "people" can approve the calls of their agents');
    people.push({
      name,
      groups: [...new Set(groups)],
      ...(slack && { slack }),
      ...(accountId && { accountId }),
    });
  }
  for (const { name, owner } of agents) {
    if (owner === undefined || names.includes(owner)) continue;
    root.at('agents', name, 'owner').problem(`"${owner}" is not one of "people"${didYouMean(owner, names)}`);
  }
  const lifetime = draftOf(root.at('approvals'), ApprovalsSection).expires_after;
  return { ...(people.length > 0 && { people }), ...(lifetime && { approvalLifetimeMs: msOf(lifetime) }) };
}
