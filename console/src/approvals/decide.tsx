import { useRef, useState } from 'react';
import type { ApprovalDetail } from '#libs/contracts';
import { type Session, useSend, useSession } from '../api/index.js';
import { Button, Card, Field, Focused, listOf, NeedsRole, Notice, Refused } from '../ui/index.js';

const REASON_LENGTH_MAX = 1000;

type Verb = 'approve' | 'reject';

export function Decide({ request }: { request: ApprovalDetail }) {
  const session = useSession();
  const decision = useSend();
  const [reason, setReason] = useState('');
  const [lacksReason, setLacksReason] = useState(false);
  const field = useRef<HTMLTextAreaElement>(null);
  const own = session.groups.filter((group) => request.approvers.includes(group));
  const mayApprove = own.some((group) => request.waitingFor.includes(group));

  function decide(verb: Verb) {
    const lacks = verb === 'reject' && reason.trim() === '';
    setLacksReason(lacks);
    if (lacks) field.current?.focus();
    else decision.mutate({ path: ['approvals', request.id, verb], body: { reason } });
  }

  if (decision.isSuccess) return <Decided verb={decision.variables.path.at(-1) as Verb} />;
  // Someone else may have decided first, and then the refusal says so.
  if (request.state !== 'pending') return <Refused error={decision.error} />;
  if (own.length === 0) return <NotYours request={request} session={session} />;
  return (
    <Card title="Your decision">
      {!mayApprove && (
        <p className="soft">It is already approved for {listOf(own)}. You can still reject it.</p>
      )}
      <Field
        label="Reason"
        hint="The agent can read it, and the ledger keeps it."
        error={lacksReason ? 'Say why, so that the agent knows what to do instead.' : undefined}
      >
        <textarea
          ref={field}
          rows={3}
          maxLength={REASON_LENGTH_MAX}
          value={reason}
          onChange={({ target }) => {
            setReason(target.value);
            setLacksReason(false);
          }}
        />
      </Field>
      <Refused error={decision.error} />
      <div className="actions even">
        <Button icon="cross" busy={decision.isPending} onClick={() => decide('reject')}>
          Reject
        </Button>
        <Button
          kind="primary"
          icon="check"
          disabled={!mayApprove}
          busy={decision.isPending}
          onClick={() => decide('approve')}
        >
          Approve
        </Button>
      </div>
    </Card>
  );
}

/** It takes the focus from the button that it replaces. */
function Decided({ verb }: { verb: Verb }) {
  return (
    <Focused>
      <Notice tone="info" icon={verb === 'approve' ? 'check' : 'cross'} role="status">
        <p>{verb === 'approve' ? 'Your approval is recorded.' : 'Your rejection is recorded.'}</p>
      </Notice>
    </Focused>
  );
}

function NotYours({ request, session }: { request: ApprovalDetail; session: Session }) {
  return (
    <Notice icon="lock" title="You cannot decide this request">
      <p>
        {session.roles.includes('approver') ? (
          `It is for ${listOf(request.approvers)}, and you approve for ${listOf(session.groups) || 'no group'}.`
        ) : (
          <NeedsRole anyOf={['approver']} to="Deciding" />
        )}
      </p>
      {session.via === 'link' && (
        <p>
          For a link in an approver’s name, run <code>counterfoil console --as NAME</code>.
        </p>
      )}
    </Notice>
  );
}
