import type { ConnectionView, RecentCall, Tier } from '#libs/contracts';
import { usePageLink } from '../api/index.js';
import { TrustMark, Verdict } from '../receipts/verdict.js';
import { Card, type Column, Empty, Facts, labelOf, Table, Text, Time } from '../ui/index.js';
import { Troubles } from './health.js';

const TIERS: Record<Tier, string> = {
  native: 'The gateway holds the secret, sends each request and sees the answer itself.',
  trusted_worker: 'A reviewed worker plans the requests. The gateway holds the secret and sends them.',
  federated: 'A third party makes the call, and the gateway has only its word for what happened.',
};
const TARGETS: Record<ConnectionView['target'], string> = {
  open_api: 'OpenAPI',
  worker: 'Worker',
  mcp_remote: 'Remote MCP server',
  catalog_remote: 'Broker’s catalogue',
};

const RECENT: Column<RecentCall>[] = [
  { header: 'Call', cell: ({ tool }) => <Text>{tool}</Text> },
  { header: 'When', cell: ({ at }) => <Time at={at} />, narrow: 'meta' },
  {
    header: 'Answer',
    cell: ({ vendorStatus, errorCode }) =>
      vendorStatus ? `HTTP ${vendorStatus}` : errorCode && labelOf(errorCode),
    narrow: 'meta',
  },
  {
    header: 'Result',
    cell: (call) => <Verdict receipt={call} />,
    narrow: 'aside',
  },
];

export function Overview({ connection }: { connection: ConnectionView }) {
  const link = usePageLink();
  const { tier, ceiling, mayVerify, mayContradict, target, risk, auth, broker, webhook, health } = connection;
  return (
    <>
      <Troubles connection={connection} />
      <div className="columns">
        <Card title="Latest calls" flush>
          {health.recent.length === 0 ? (
            <Empty icon="receipt" title="No call yet">
              Health is judged by the calls that policy allows. Nothing is sent to find it out.
            </Empty>
          ) : (
            <Table
              label="Latest calls"
              columns={RECENT}
              rows={health.recent}
              keyOf={({ receiptId }) => receiptId}
              toneOf={({ fault }) => (fault ? 'danger' : undefined)}
              linkOf={({ receiptId }) => link(['receipts', receiptId])}
            />
          )}
        </Card>
        <div className="stack">
          <Card title="Trust">
            <p className="soft">{TIERS[tier]}</p>
            <Facts
              of={{
                Tier: labelOf(tier),
                Ceiling: <TrustMark trust={ceiling} />,
                'May verify': mayVerify ? 'Yes' : tier === 'federated' ? 'Never' : 'Only by a signed webhook',
                'May contradict': mayContradict ? 'Yes' : 'Only by a signed webhook',
              }}
            />
          </Card>
          <Card title="Set-up">
            <Facts
              of={{
                Target: TARGETS[target],
                Tools: connection.tools.toLocaleString('en'),
                Credential: auth ? <code>{auth}</code> : 'None',
                Broker: broker,
                Webhooks: webhook && <code>{webhook}</code>,
                Risk: risk && labelOf(risk),
              }}
            />
          </Card>
        </div>
      </div>
    </>
  );
}
