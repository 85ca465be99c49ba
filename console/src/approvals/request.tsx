import { Link, useParams } from 'react-router';
import type { ApprovalDetail, Receipt } from '#libs/contracts';
import { LIVE_MS, usePageLink, useRead, useRole } from '../api/index.js';
import { everyMsOf, Verdict } from '../receipts/verdict.js';
import {
  Arguments,
  Card,
  Code,
  Facts,
  Id,
  Json,
  listOf,
  Loaded,
  type Moment,
  Page,
  Text,
  Time,
  Timeline,
} from '../ui/index.js';
import { Decide } from './decide.js';
import { askerOf, momentOfDecision, StateBadge, STATES } from './parts.js';

export function RequestPage() {
  const { id = '' } = useParams();
  const read = useRead<ApprovalDetail>(['approvals', id], {
    everyMs: (request) =>
      (!request || request.state === 'pending' || request.state === 'approved') && LIVE_MS,
  });
  const request = read.data;
  const lead = request && (
    <>
      <strong>
        <Text>{request.signedIn?.name ?? askerOf(request)}</Text>
      </strong>{' '}
      {request.state === 'pending' ? 'wants to make this call. It was held' : 'asked to make this call'}{' '}
      <Time at={request.requestedAt} />.
    </>
  );
  return (
    <Page
      title={request?.tool ?? 'Request'}
      badge={request && <StateBadge state={request.state} />}
      lead={lead}
      back={{ to: usePageLink()(['approvals']), label: 'Approvals' }}
    >
      <Loaded query={read}>
        {(request) => (
          <div className="columns">
            <div className="stack">
              <Card title="Arguments">
                <Arguments text={request.arguments} />
              </Card>
              {request.case && (
                <Card title="Scope of the case">
                  <Json text={request.case.scope} />
                </Card>
              )}
              <Rules rules={request.rules} />
            </div>
            <div className="stack">
              <Decide key={request.id} request={request} />
              <Card title="History">
                <Timeline label="History" moments={historyOf(request)} />
              </Card>
              <Details request={request} />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Rules({ rules }: Pick<ApprovalDetail, 'rules'>) {
  return (
    <Card title={rules.length === 1 ? 'The policy that held it' : 'The policies that held it'}>
      {rules.map(({ policy, group, text }) => (
        <div key={policy} className="stack tight">
          <p>
            <strong>
              <Text>{policy}</Text>
            </strong>{' '}
            <span className="soft">needs the approval of {group}</span>
          </p>
          {text && <Code text={text} />}
        </div>
      ))}
    </Card>
  );
}

function historyOf(request: ApprovalDetail): Moment[] {
  return [
    { icon: 'pause', title: 'Held', at: request.requestedAt },
    ...request.decisions.map(momentOfDecision),
    ...endOf(request),
  ];
}

function endOf({ state, waitingFor, expiresAt, spentBy }: ApprovalDetail): Moment[] {
  const expires = (
    <>
      It expires <Time at={expiresAt} />.
    </>
  );
  switch (state) {
    case 'pending':
      return [
        {
          ...STATES.pending,
          title: `Waiting for ${listOf(waitingFor)}`,
          detail: <p className="soft">{expires}</p>,
        },
      ];
    case 'approved':
      return [
        {
          icon: 'clock',
          title: 'Waiting for the agent',
          detail: <p className="soft">The call runs once, when the agent makes it again. {expires}</p>,
        },
      ];
    case 'spent':
      return [{ icon: 'send', title: 'The call was made', detail: spentBy && <Result id={spentBy} /> }];
    case 'expired':
      return [{ icon: 'ban', title: 'Expired', at: expiresAt }];
    case 'rejected':
      return [];
  }
}

function Result({ id }: { id: string }) {
  const mayRead = useRole('admin', 'auditor');
  const link = usePageLink();
  const { data: receipt } = useRead<Receipt>(['receipts', id], { enabled: mayRead, everyMs: everyMsOf });
  if (!mayRead) return <p className="soft">An admin or an auditor can see its receipt.</p>;
  return (
    <div className="row">
      {receipt && <Verdict receipt={receipt} />}
      <Link to={link(['receipts', id])}>See the receipt</Link>
    </div>
  );
}

function Details({ request }: { request: ApprovalDetail }) {
  const link = usePageLink();
  const { id, agent, signedIn, approvers, heldReceiptId, case: work } = request;
  const mayRead = useRole('admin', 'auditor');
  return (
    <Card title="Details">
      <Facts
        of={{
          Agent: <Text>{agent}</Text>,
          'Signed in as': signedIn && <Text>{signedIn.name ?? signedIn.subject}</Text>,
          Case: work && (mayRead ? <Link to={link(['cases', work.id])}>{work.id}</Link> : work.id),
          'Opened by': work && <Text>{work.openedBy}</Text>,
          Approvers: listOf(approvers),
          Request: <Id what="the request's id">{id}</Id>,
          'Held call': mayRead && <Link to={link(['receipts', heldReceiptId])}>Receipt of the hold</Link>,
        }}
      />
    </Card>
  );
}
