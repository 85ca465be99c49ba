import {
  accountIdOf,
  type ApprovalRequest,
  partsOfName,
  type Person,
  sponsorOf,
  UNLISTED,
} from '#libs/contracts';
import { agentOf } from '#libs/route';
import type { Roster } from './people.js';

export type Someone = Pick<Person, 'name' | 'accountId'>;

/** The agent's owner, when it asked and now, and whoever can sign in as it. For a worker, those of its case's opener. */
export function ownersOf(request: ApprovalRequest, roster: Roster): Someone[] {
  const { owner, subjects = [] } = agentOf(roster, sponsorOf(request)) ?? {};
  const { issuer = '' } = roster.signIn ?? {};
  const { signedIn } = request.work?.opener ?? {};
  const accounts = [...subjects.map((subject) => ({ issuer, subject })), ...(signedIn ? [signedIn] : [])];
  return [
    ...[request.owner, owner].flatMap((name) => (name ? ownerNamed(name, roster.people) : [])),
    ...accounts.map((each) => ({ name: `oidc:${each.subject}`, accountId: accountIdOf(each) })),
  ];
}

/** Under their name in `people`, if they have one. */
function ownerNamed(name: string, people: Person[]): Someone {
  const accountId = unlistedAccountOf(name);
  return (
    people.find((each) => (accountId ? each.accountId === accountId : each.name === name)) ?? {
      name,
      accountId,
    }
  );
}

/** Why `approver` cannot be taken for someone other than `owner`, if they cannot. */
export function doubtAbout(approver: Someone, owner: Someone, agent: string): string | undefined {
  if (
    approver.name === owner.name ||
    (owner.accountId !== undefined && approver.accountId === owner.accountId)
  )
    return `${approver.name} is or was the owner of agent ${agent}, so someone else must approve its call.`;
  // A name in `people` and an account at the issuer may be one person, unless that name has a subject.
  const unlinked = [approver, owner].find(({ accountId }) => accountId === undefined);
  if (!unlinked || ![approver, owner].some(({ name }) => unlistedAccountOf(name))) return undefined;
  return `${approver.name} could be the owner of agent ${agent}. To tell them apart, give ${unlinked.name} a "subject" under "people".`;
}

function unlistedAccountOf(name: string): string | undefined {
  const parts = partsOfName(name);
  return parts?.stem === UNLISTED ? parts.accountId : undefined;
}
