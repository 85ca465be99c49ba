import { Fragment } from 'react';
import { Link } from 'react-router';
import type { ApprovalView, Evidence, Receipt, Step } from '#libs/contracts';
import { momentOfDecision } from '../approvals/parts.js';
import { countOf, labelOf, listOf, type Moment, Text, Time } from '../ui/index.js';
import { isInFlight, wentUnanswered } from './standing.js';
import { TrustMark } from './verdict.js';

type PageLink = (path: string[]) => string;

/** A receipt as a story: the approvals that came first, the decision, the sending, and each piece of evidence. */
export function momentsOf(receipt: Receipt, approvals: ApprovalView[], link: PageLink): Moment[] {
  const earlier = approvals.filter(({ heldReceiptId }) => heldReceiptId !== receipt.id);
  const own = approvals.filter(({ heldReceiptId }) => heldReceiptId === receipt.id);
  const later = [...receipt.evidence.map((each) => evidenceOf(each, receipt)), ...resolutionOf(receipt)];
  return [
    ...earlier.flatMap((approval) => [holdOf(approval, link), ...approval.decisions.map(momentOfDecision)]),
    decisionOf(receipt, link),
    ...own.flatMap((approval) => [
      ...approval.decisions.map(momentOfDecision),
      ...spendingOf(approval, link),
    ]),
    ...sendingOf(receipt),
    ...later.sort((a, b) => String(a.at).localeCompare(String(b.at))),
    ...outlookOf(receipt),
  ];
}

function holdOf({ id, requestedAt, approvers }: ApprovalView, link: PageLink): Moment {
  return {
    icon: 'pause',
    title: 'First held for approval',
    at: requestedAt,
    detail: (
      <p className="soft">
        It needed {listOf(approvers)}. <Link to={link(['approvals', id])}>See the request</Link>
      </p>
    ),
  };
}

function spendingOf({ spentBy }: ApprovalView, link: PageLink): Moment[] {
  if (!spentBy) return [];
  const detail = (
    <p>
      <Link to={link(['receipts', spentBy])}>See the receipt of that call</Link>
    </p>
  );
  return [{ icon: 'send', title: 'The agent made the call again', detail }];
}

function Codes({ of }: { of: string[] }) {
  return of.map((text, at) => (
    <Fragment key={text}>
      {at > 0 && ', '}
      <code>
        <Text>{text}</Text>
      </code>
    </Fragment>
  ));
}

function decisionOf(receipt: Receipt, link: PageLink): Moment {
  const { outcome, errorCode, policies, approvals = [], decidedAt, receivedAt } = receipt;
  const at = decidedAt ?? receivedAt;
  const by = policies.length > 0 && (
    <>
      Decided by <Codes of={policies} />.{' '}
    </>
  );
  if (outcome === 'held') {
    const requests = approvals.map(({ id }) => (
      <Link key={id} to={link(['approvals', id])}>
        See the request
      </Link>
    ));
    return {
      at,
      icon: 'pause',
      tone: 'info',
      title: 'Held for approval',
      detail: (
        <p className="soft">
          {by}Nothing was sent. {requests}
        </p>
      ),
    };
  }
  // A call can be turned away before policy, and stopped after it.
  if (outcome === 'denied' || (outcome === 'not_sent' && policies.length === 0)) {
    const detail = (
      <p className="soft">
        {by}Nothing was sent. <Told code={errorCode} />
      </p>
    );
    return { at, icon: 'ban', title: outcome === 'denied' ? 'Denied' : 'Turned away', detail };
  }
  return { at, icon: 'shield', title: 'Allowed by policy', detail: by && <p className="soft">{by}</p> };
}

function Told({ code }: { code: string | undefined }) {
  return (
    code &&
    code !== 'outcome_unknown' && (
      <>
        The cause is <Codes of={[code]} />.{' '}
      </>
    )
  );
}

function sendingOf(receipt: Receipt): Moment[] {
  const { outcome, tier, sentAt, endedAt, errorCode, tries, redirects, steps = [], policies } = receipt;
  if (outcome === 'held' || outcome === 'denied') return [];
  if (outcome === 'not_sent') {
    const detail = (
      <p className="soft">
        No byte of it left the gateway. <Told code={errorCode} />
      </p>
    );
    return policies.length > 0 ? [{ at: endedAt, icon: 'cross', title: 'Not sent', detail }] : [];
  }
  if (isInFlight(receipt)) return [{ icon: 'clock', tone: 'info', title: 'On its way, with no answer yet' }];
  const effort = [tries && countOf(tries, 'try', 'tries'), redirects && countOf(redirects, 'redirect')];
  const took = effort.filter((each) => typeof each === 'string');
  const sent: Moment = {
    at: sentAt,
    icon: 'send',
    title: {
      native: 'Sent to the vendor',
      trusted_worker: 'Sent as the worker planned',
      federated: 'Handed to the third party',
    }[tier ?? 'native'],
    detail: took.length > 0 && <p className="soft">It took {listOf(took)}.</p>,
  };
  return [...(sentAt ? [sent] : []), ...steps.map(stepOf), answerOf(receipt)];
}

function stepOf({ method, host, outcome, vendorStatus, trust, sentAt }: Step): Moment {
  return {
    at: sentAt,
    tone: outcome === 'unknown' ? 'warning' : 'neutral',
    title: <Text>{`${method} ${host}`}</Text>,
    badge: <TrustMark trust={trust} />,
    detail: <p className="soft">{labelOf(outcome) + (vendorStatus ? `, with ${vendorStatus}.` : '.')}</p>,
  };
}

function answerOf(receipt: Receipt): Moment {
  const { outcome, tier, vendorStatus, endedAt: at, errorCode, resent, schemaMismatch } = receipt;
  const isFederated = tier === 'federated';
  const badge = <TrustMark trust={isFederated ? 'untrusted' : 'gateway_observed'} />;
  const status = vendorStatus === undefined ? '' : ` ${vendorStatus}`;
  if (wentUnanswered(receipt)) {
    const detail = (
      <p className="soft">
        It may have taken effect. {status && `The answer was${status}. `}
        <Told code={errorCode} />
      </p>
    );
    return { at, icon: 'question', tone: 'warning', title: 'No definite answer', detail };
  }
  const who = isFederated ? 'The third party' : 'The vendor';
  if (outcome === 'failed') {
    const detail = errorCode && (
      <p className="soft">
        <Told code={errorCode} />
      </p>
    );
    return {
      at,
      icon: 'cross',
      tone: 'danger',
      title: status ? `${who} answered${status}` : 'Failed',
      badge,
      detail,
    };
  }
  const detail = (resent ?? schemaMismatch) && (
    <p className="soft">
      {resent && 'This answer came to a resend under the same idempotency key. '}
      {schemaMismatch && <Text>{`It departs from the spec: ${schemaMismatch}`}</Text>}
    </p>
  );
  return {
    at,
    icon: 'check',
    title: isFederated ? `${who} reported success` : `${who} answered${status}`,
    badge,
    detail,
  };
}

const SOURCES = {
  response: 'The answer',
  readback: 'A read-back',
  lookup: 'A look-up',
  webhook: 'A webhook',
};

function evidenceOf(evidence: Evidence, { verification }: Receipt): Moment {
  const { source, finding, trust, condition, observedAt, occurredAt, via, vendorId, vendorStatus } = evidence;
  const looks: Record<Evidence['finding'], Moment> = {
    // A confirmation that something else outweighs is not green.
    confirms: {
      title: `${SOURCES[source]} confirmed the effect`,
      ...(verification === 'verified' ? { icon: 'verified', tone: 'verified' } : { icon: 'check' }),
    },
    contradicts: { title: `${SOURCES[source]} contradicted it`, icon: 'alert', tone: 'danger' },
    inconclusive: { title: `${SOURCES[source]} was noted, but cannot settle it`, icon: 'eye' },
  };
  const detail = (
    <>
      <p className="soft">
        {via && (
          <>
            <Codes of={[via]} /> answered {vendorStatus}.{' '}
          </>
        )}
        {vendorId && (
          <>
            The vendor’s id is <Codes of={[vendorId]} />.{' '}
          </>
        )}
        {occurredAt && (
          <>
            The vendor dates it <Time at={occurredAt} as="exact" />.{' '}
          </>
        )}
        It matched:
      </p>
      <p className="condition mono">
        <Text lines>{condition}</Text>
      </p>
    </>
  );
  return { ...looks[finding], at: observedAt, badge: <TrustMark trust={trust} />, detail };
}

function resolutionOf({ resolution }: Receipt): Moment[] {
  if (!resolution) return [];
  const { by, outcome, reason, at } = resolution;
  const detail = (
    <blockquote>
      <Text lines>{reason}</Text>
    </blockquote>
  );
  return [
    {
      at,
      icon: 'person',
      title: <Text>{`Resolved as ${outcome} by ${by}`}</Text>,
      badge: <TrustMark trust="untrusted" />,
      detail,
    },
  ];
}

function outlookOf(receipt: Receipt): Moment[] {
  const { outcome, verification, checkUntil, unverifiedBecause, evidence, tier, resolution } = receipt;
  if (verification === 'pending' && checkUntil) {
    const detail = (
      <p className="soft">
        Checks go on until <Time at={checkUntil} as="exact" />.
      </p>
    );
    return [{ icon: 'clock', tone: 'info', title: 'Looking for the effect', detail }];
  }
  if (unverifiedBecause) {
    const detail = (
      <p className="soft">
        <Text>{unverifiedBecause}</Text>
      </p>
    );
    return [{ icon: 'eye', title: 'The checks showed nothing', detail }];
  }
  if (outcome !== 'succeeded' || evidence.length > 0 || tier === 'federated' || resolution) return [];
  return [
    {
      icon: 'eye',
      title: 'The effect was not checked',
      detail: <p className="soft">An answer alone does not show that anything happened.</p>,
    },
  ];
}
