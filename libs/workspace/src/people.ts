import type { Agent, CompiledWorkspace, Person } from '#libs/contracts';
import { msOf } from './duration.js';
import { ApprovalsSection, PersonSection } from './schema/people.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

/** Compiles `people` and `approvals`, and checks that each agent's owner is a person. */
export function compilePeople(
  root: Place,
  agents: Agent[],
): Pick<CompiledWorkspace, 'people' | 'approvalLifetimeMs'> {
  const names = root.at('people').keys;
  const people: Person[] = [];
  for (const name of names) {
    const place = root.at('people', name);
    const { groups, slack } = draftOf(place, PersonSection);
    const twin = slack && people.find((other) => other.slack === slack);
    if (twin) place.at('slack').problem(`is also the Slack id of ${twin.name}`);
    people.push({ name, groups: [...new Set(groups)], ...(slack && { slack }) });
  }
  for (const { name, owner } of agents) {
    if (owner === undefined || names.includes(owner)) continue;
    root.at('agents', name, 'owner').problem(`"${owner}" is not one of "people"${didYouMean(owner, names)}`);
  }
  const lifetime = draftOf(root.at('approvals'), ApprovalsSection).expires_after;
  return { ...(people.length > 0 && { people }), ...(lifetime && { approvalLifetimeMs: msOf(lifetime) }) };
}
