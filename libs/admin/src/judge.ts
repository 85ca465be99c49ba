import { type ApprovalDecision, type ApprovalView, type Person, Refusal } from '#libs/contracts';
import type { Judgement } from '#libs/sql';
import { doubtAbout, type Someone } from './owners.js';

export interface Word extends Pick<ApprovalDecision, 'decision' | 'reason' | 'signedIn'> {
  person: Person;
}

/** What a person's word does to a request. `owners` are those of its agent, when it asked and now. */
export function judge(
  request: ApprovalView,
  owners: Someone[],
  { person, signedIn, decision, reason }: Word,
  now: Date,
): Judgement {
  const { id: approvalId, approvers, waitingFor, state } = request;
  const own = approvers.filter((group) => person.groups.includes(group));
  if (own.length === 0) {
    const message = `This request is for ${approvers.join(' and ')} to decide, and ${person.name} is in no such group.`;
    throw new Refusal('forbidden', message);
  }
  const [doubt] = owners.flatMap(
    (owner) => doubtAbout(person, owner, request.case?.openedBy ?? request.agent) ?? [],
  );
  if (decision === 'approved' && doubt) throw new Refusal('forbidden', doubt);
  if (state !== 'pending') throw new Refusal('conflict', closedBecause(request), { state });

  const word = { approvalId, decision, person: person.name, signedIn, reason, at: now.toISOString() };
  if (decision === 'rejected') return { decided: { ...word, groups: own }, state: 'rejected' };
  const groups = own.filter((group) => waitingFor.includes(group));
  if (groups.length === 0) {
    const message = `This request is already approved for ${own.join(' and ')}. It waits for ${waitingFor.join(' and ')}.`;
    throw new Refusal('conflict', message, { state });
  }
  return { decided: { ...word, groups }, state: groups.length < waitingFor.length ? 'pending' : 'approved' };
}

function closedBecause({ state, expiresAt, decisions }: ApprovalView): string {
  const last = decisions.at(-1);
  if (state === 'expired' || !last)
    return `This request expired at ${expiresAt}. The agent makes a new one by calling again.`;
  const ran = state === 'spent' ? ', and its call has been made' : '';
  return `This request was already ${last.decision} by ${last.person} at ${last.at}${ran}.`;
}
