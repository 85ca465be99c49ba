import { useState } from 'react';
import { Link } from 'react-router';
import type { Receipt } from '#libs/contracts';
import { LIVE_MS, useDownload, usePageLink, useRead } from '../api/index.js';
import {
  Button,
  Card,
  type Column,
  Empty,
  Loaded,
  Page,
  Pager,
  Refused,
  Table,
  Tabs,
  Text,
  Time,
  useFilters,
} from '../ui/index.js';
import { FILTERS, Search } from './search.js';
import { standingOf } from './standing.js';
import { TrustMark, Verdict } from './verdict.js';

const COLUMNS: Column<Receipt>[] = [
  { header: 'Call', cell: ({ tool }) => <Text>{tool}</Text> },
  { header: 'Result', cell: (receipt) => <Verdict receipt={receipt} />, narrow: 'meta' },
  { header: 'Agent', cell: ({ agent, signedIn }) => <Text>{signedIn?.name ?? agent}</Text>, narrow: 'meta' },
  { header: 'Trust', cell: ({ trust }) => <TrustMark trust={trust} />, narrow: 'hidden' },
  {
    header: 'Received',
    cell: ({ receivedAt }) => <Time at={receivedAt} as="exact" />,
    narrow: 'aside',
    end: true,
  },
];

export function ReceiptList() {
  const link = usePageLink();
  const { filters, linkWith } = useFilters(...FILTERS, 'attention', 'before');
  const { before, ...search } = filters;
  const [isPaused, setPaused] = useState(false);
  const isLive = !isPaused && !before;
  const listed = useRead<{ receipts: Receipt[]; nextBefore?: number }>(['receipts'], {
    query: filters,
    everyMs: isLive && LIVE_MS,
    keep: true,
  });
  const csv = useDownload();

  const actions = (
    <>
      {!before && (
        <Button icon={isLive ? 'pause' : 'play'} onClick={() => setPaused(isLive)}>
          {isLive ? 'Pause' : 'Resume'}
        </Button>
      )}
      <Button
        icon="download"
        busy={csv.isPending}
        onClick={() => csv.mutate({ path: ['receipts.csv'], query: search, name: 'receipts.csv' })}
      >
        Export CSV
      </Button>
    </>
  );
  const tabs = [
    { label: 'All', to: linkWith({ attention: undefined }), current: !search.attention },
    { label: 'Needs attention', to: linkWith({ attention: 'true' }), current: Boolean(search.attention) },
  ];
  return (
    <Page
      title="Receipts"
      badge={isLive && !listed.error && <span className="live">Live</span>}
      lead="What came of each call, and on whose word."
      actions={actions}
    >
      <Refused error={csv.error} />
      <Tabs label="View" tabs={tabs} />
      <Search />
      <Card flush stale={listed.isPlaceholderData}>
        <Loaded query={listed}>
          {({ receipts, nextBefore }) => (
            <>
              {receipts.length === 0 ? (
                <None filters={filters} />
              ) : (
                <Table
                  label="Receipts"
                  columns={COLUMNS}
                  rows={receipts}
                  keyOf={({ id }) => id}
                  linkOf={({ id }) => link(['receipts', id])}
                  toneOf={(receipt) => (standingOf(receipt).urgent ? standingOf(receipt).tone : undefined)}
                />
              )}
              <Pager nextBefore={nextBefore} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

function None({
  filters: { before, attention, ...search },
}: {
  filters: Record<string, string | undefined>;
}) {
  const all = usePageLink()(['receipts']);
  if (before) return <Empty icon="receipt" title="There is nothing older" />;
  if (Object.keys(search).length > 0) {
    const clear = (
      <Link className="button" to={all}>
        Show all receipts
      </Link>
    );
    return (
      <Empty icon="search" title="No receipt matches" action={clear}>
        Search takes part of a tool’s or an agent’s name, or the whole id of a receipt, a case or something at
        the vendor.
      </Empty>
    );
  }
  return attention ? (
    <Empty icon="check" title="Nothing needs attention">
      A call appears here if its outcome is unknown, or the evidence contradicts it.
    </Empty>
  ) : (
    <Empty icon="receipt" title="No calls yet">
      Each tool call leaves a receipt here, whether it ran, failed or was refused.
    </Empty>
  );
}
