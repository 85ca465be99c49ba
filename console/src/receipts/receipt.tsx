import { Link, useParams } from 'react-router';
import type { ApprovalView, Receipt } from '#libs/contracts';
import { statusOf, useDownload, usePageLink, useRead, useReadEach } from '../api/index.js';
import {
  Arguments,
  Button,
  Card,
  Code,
  countOf,
  Facts,
  Id,
  labelOf,
  Loaded,
  Page,
  Refused,
  Text,
  Time,
  Timeline,
} from '../ui/index.js';
import { momentsOf } from './moments.js';
import { NextStep } from './next-step.js';
import { TRUST_MEANS } from './standing.js';
import { everyMsOf, TrustMark, Verdict } from './verdict.js';

export function ReceiptPage() {
  const { id = '' } = useParams();
  const read = useRead<Receipt>(['receipts', id], { everyMs: everyMsOf });
  const receipt = read.data;
  const lead = receipt && (
    <>
      Called by{' '}
      <strong>
        <Text>{receipt.signedIn?.name ?? receipt.agent}</Text>
      </strong>{' '}
      on <Time at={receipt.receivedAt} as="full" />
    </>
  );
  return (
    <Page
      title={receipt?.tool ?? 'Receipt'}
      badge={receipt && <Verdict receipt={receipt} />}
      lead={lead}
      back={{ to: usePageLink()(['receipts']), label: 'Receipts' }}
    >
      <Loaded query={read}>
        {(receipt) => (
          <>
            <NextStep receipt={receipt} />
            <div className="columns">
              <div className="stack">
                <Story receipt={receipt} />
                <StoredArguments id={receipt.id} />
                <Policies receipt={receipt} />
              </div>
              <div className="stack">
                <Proof receipt={receipt} />
                <Details receipt={receipt} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Story({ receipt }: { receipt: Receipt }) {
  const link = usePageLink();
  const reads = useReadEach<ApprovalView>((receipt.approvals ?? []).map(({ id }) => ['approvals', id]));
  const approvals = reads.flatMap(({ data }) => data ?? []);
  return (
    <Card title="Timeline">
      <Refused error={reads.find(({ error }) => error)?.error ?? null} />
      <Timeline label="Timeline" moments={momentsOf(receipt, approvals, link)} />
    </Card>
  );
}

function StoredArguments({ id }: { id: string }) {
  const read = useRead<{ arguments: string }>(['receipts', id, 'arguments']);
  return (
    <Card title="Arguments">
      {statusOf(read.error) === 404 ? (
        <Arguments text={undefined} />
      ) : (
        <Loaded query={read}>{(stored) => <Arguments text={stored.arguments} />}</Loaded>
      )}
    </Card>
  );
}

function Policies({ receipt: { policies, snapshotVersion } }: { receipt: Receipt }) {
  const isDecided = policies.length > 0 && snapshotVersion !== undefined;
  const read = useRead<{ policies: { id: string; text: string }[] }>(
    ['versions', String(snapshotVersion), 'policies'],
    {
      enabled: isDecided,
    },
  );
  if (!isDecided) return null;
  return (
    <Card
      title={policies.length === 1 ? 'The policy that decided' : 'The policies that decided'}
      actions={<span className="soft small">as of version {snapshotVersion}</span>}
    >
      <Loaded query={read}>
        {(all) =>
          all.policies
            .filter(({ id }) => policies.includes(id))
            .map(({ id, text }) => <Code key={id} text={text} />)
        }
      </Loaded>
    </Card>
  );
}

function Proof({ receipt: { id, trust, positions } }: { receipt: Receipt }) {
  const download = useDownload();
  const name = `${id}.jsonl`;
  return (
    <Card title="Trust and proof">
      <div className="stack tight">
        <strong>
          <TrustMark trust={trust} />
        </strong>
        <p className="soft">{TRUST_MEANS[trust]}</p>
      </div>
      <Refused error={download.error} />
      <Button
        icon="download"
        busy={download.isPending}
        onClick={() => download.mutate({ path: ['ledger', 'bundle'], query: { receiptId: id }, name })}
      >
        Download proof
      </Button>
      <p className="soft small">
        It ties {countOf(positions.length, 'entry', 'entries')} to the signed ledger, and holds the arguments
        in the clear. Check it offline with <code>counterfoil receipts verify</code>.
      </p>
    </Card>
  );
}

function Details({ receipt }: { receipt: Receipt }) {
  const link = usePageLink();
  const { id, agent, tool, tier, caseId, signedIn, keyId, requestId, traceId, vendorRequestId, replays } =
    receipt;
  return (
    <Card title="Details">
      <Facts
        of={{
          Outcome: labelOf(receipt.outcome),
          Verification: labelOf(receipt.verification),
          Agent: (
            <Link to={link(['receipts'], { agent })}>
              <Text>{agent}</Text>
            </Link>
          ),
          'Signed in as': signedIn && <Text>{signedIn.name ?? signedIn.subject}</Text>,
          Case: caseId && <Link to={link(['cases', caseId])}>{caseId}</Link>,
          Connection: tier && (
            <Link to={link(['connections', tool.split('.', 1).join()])}>
              <Text>{tool.split('.', 1).join()}</Text>
            </Link>
          ),
          Tier: tier && labelOf(tier),
          Replayed: replays > 0 && countOf(replays, 'time'),
          Receipt: <Id what="the receipt's id">{id}</Id>,
          Key: <Id what="the key's id">{keyId}</Id>,
          Request: <Id what="the request's id">{requestId}</Id>,
          Trace: traceId && <Id what="the trace's id">{traceId}</Id>,
          'At the vendor': vendorRequestId && <Id what="the vendor's request id">{vendorRequestId}</Id>,
        }}
      />
    </Card>
  );
}
