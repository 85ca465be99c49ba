import type { ApprovalDecision, ApprovalState, ApprovalView } from '#libs/contracts';
import { Badge, type IconName, listOf, type Moment, Text, type Tone } from '../ui/index.js';

export const STATES: Record<ApprovalState, { label: string; tone: Tone; icon: IconName }> = {
  pending: { label: 'Waiting', tone: 'warning', icon: 'clock' },
  approved: { label: 'Approved', tone: 'info', icon: 'check' },
  spent: { label: 'Called', tone: 'neutral', icon: 'send' },
  rejected: { label: 'Rejected', tone: 'danger', icon: 'cross' },
  expired: { label: 'Expired', tone: 'neutral', icon: 'ban' },
};

export function StateBadge({ state }: { state: ApprovalState }) {
  const { label, ...look } = STATES[state];
  return <Badge {...look}>{label}</Badge>;
}

export function askerOf({ agent, case: work }: ApprovalView): string {
  return work ? `${work.binding} in ${work.definition}` : agent;
}

export function deciderOf({ person, signedIn }: ApprovalDecision): string {
  return signedIn?.name ?? signedIn?.subject ?? person;
}

export function momentOfDecision(word: ApprovalDecision): Moment {
  const { decision, groups, reason, at } = word;
  const { label, ...look } = STATES[decision];
  return {
    ...look,
    at,
    title: (
      <>
        {label} by <Text>{deciderOf(word)}</Text>
      </>
    ),
    detail: (
      <>
        <p className="soft">For {listOf(groups)}.</p>
        {reason && (
          <blockquote>
            <Text lines>{reason}</Text>
          </blockquote>
        )}
      </>
    ),
  };
}
