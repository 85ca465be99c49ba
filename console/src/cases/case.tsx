import { Link, useParams } from 'react-router';
import type { CaseDetail, Receipt, UsageTotal } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import { LIVE_MS, usePageLink, useRead, useRole } from '../api/index.js';
import { Figures, Usd } from '../money/index.js';
import { Verdict } from '../receipts/verdict.js';
import { Card, type Column, Facts, Id, Json, Loaded, Page, Table, Text, Time } from '../ui/index.js';
import { Cancel } from './cancel.js';
import { Cost } from './cost.js';
import { History } from './history.js';
import { CaseLink } from './moments.js';
import { CaseTable, exactly, StateBadge } from './summaries.js';
import { Bindings, Credentials } from './workers.js';

const CALLS_MAX = 10;
/** Charges and evidence may still arrive for a case that has ended. */
const ENDED_EVERY_MS = 15_000;

const CALLS: Column<Receipt>[] = [
  { header: 'Call', cell: ({ tool }) => <Text>{tool}</Text> },
  { header: 'Binding', cell: ({ binding }) => binding, narrow: 'meta' },
  { header: 'When', cell: ({ receivedAt }) => <Time at={receivedAt} />, narrow: 'meta' },
  { header: 'Result', cell: (receipt) => <Verdict receipt={receipt} />, narrow: 'aside' },
];

export function CasePage() {
  const { id = '' } = useParams();
  const link = usePageLink();
  const isAdmin = useRole('admin');
  const found = useRead<CaseDetail>(['cases', id], {
    everyMs: (data) => data?.state === 'open' && LIVE_MS,
    parse: exactly,
  });
  const { data } = found;
  return (
    <Page
      title={data?.definition ?? 'Case'}
      badge={data && <StateBadge state={data.state} />}
      lead={data && <Id what="the case’s id">{id}</Id>}
      back={{ to: link(['cases']), label: 'Cases' }}
      actions={isAdmin && data?.state === 'open' && <Cancel key={id} id={id} />}
    >
      <Loaded query={found}>{(detail) => <Detail found={detail} />}</Loaded>
    </Page>
  );
}

function Detail({ found }: { found: CaseDetail }) {
  const { id, state, scope, openedBy, openedAt, closedAt, parentId, credentials, planItems, subCases } =
    found;
  const link = usePageLink();
  const everyMs = state === 'open' ? LIVE_MS : ENDED_EVERY_MS;
  const used = useRead<{ usage: UsageTotal[] }>(['usage'], { query: { case: id }, everyMs });
  const called = useRead<{ receipts: Receipt[] }>(['receipts'], {
    query: { case: id, limit: CALLS_MAX },
    everyMs,
  });
  const sumOf = (field: 'calls' | 'microUsd') => used.data?.usage.reduce((sum, each) => sum + each[field], 0);
  const cost = sumOf('microUsd');
  return (
    <>
      <Figures
        of={[
          {
            label: 'Cost',
            value: cost === undefined ? '…' : <Usd of={cost} />,
            note: subCases.length > 0 ? 'Without its sub-cases' : 'Of its workers’ calls',
          },
          { label: 'Calls', value: sumOf('calls')?.toLocaleString('en') ?? '…', note: 'To tools and models' },
          { label: 'Live credentials', value: credentials.length, note: 'Each ends with its run' },
        ]}
      />
      <div className="columns">
        <div className="stack">
          <History found={found} />
          <Loaded query={used}>{({ usage }) => usage.length > 0 && <Cost usage={usage} />}</Loaded>
          <Loaded query={called}>
            {({ receipts }) =>
              receipts.length > 0 && (
                <Card
                  title="Latest tool calls"
                  actions={<Link to={link(['receipts'], { case: id })}>All its receipts</Link>}
                  flush
                >
                  <Table
                    label="Latest tool calls"
                    columns={CALLS}
                    rows={receipts}
                    keyOf={(receipt) => receipt.id}
                    linkOf={(receipt) => link(['receipts', receipt.id])}
                  />
                </Card>
              )
            }
          </Loaded>
        </div>
        <div className="stack">
          <Credentials runs={credentials} />
          <Bindings items={planItems} />
          <Card title="Scope">
            <Json text={stringifyJson(scope)} what="the scope" />
            <Facts
              of={{
                'Opened by': <Text>{openedBy.replace(/^agent:/, '')}</Text>,
                Opened: <Time at={openedAt} as="full" />,
                Ended: closedAt && <Time at={closedAt} as="full" />,
                'Part of': parentId && <CaseLink id={parentId} />,
              }}
            />
          </Card>
        </div>
      </div>
      {subCases.length > 0 && (
        <Card title="Sub-cases" flush>
          <CaseTable label="Sub-cases" cases={subCases} />
        </Card>
      )}
    </>
  );
}
