import { type ReactNode, useMemo } from 'react';
import type { ApprovalDetail, ApprovalState, ApprovalView } from '#libs/contracts';
import { LIVE_MS, usePageLink, useRead, useSession } from '../api/index.js';
import {
  Card,
  type Column,
  Empty,
  gistOf,
  listOf,
  Loaded,
  Page,
  Pager,
  Table,
  Tabs,
  Text,
  Time,
  useFilters,
} from '../ui/index.js';
import { askerOf, deciderOf, STATES } from './parts.js';

interface Listed {
  approvals: ApprovalView[];
  nextBefore?: string;
}

const PAGE_SIZE = 20;
const COUNT_EVERY_MS = 10_000;
const TABS = ['pending', 'approved', 'spent', 'rejected', 'expired'] as const;
const NONE: Record<ApprovalState, [title: string, why: string]> = {
  pending: ['Nothing is waiting', 'When a policy holds a call for approval, it appears here at once.'],
  approved: ['No approval is unused', 'An approved request stays here until its agent makes the call again.'],
  spent: ['No approved call has been made', 'A request moves here once its call has run.'],
  rejected: ['Nothing has been rejected', 'Rejected requests are kept here, each with its reason.'],
  expired: ['Nothing has expired', 'A request expires if it is not approved and used in time.'],
};

/** A list has neither arguments nor policies, so each row reads its own. */
function useDetail({ id }: ApprovalView) {
  return useRead<ApprovalDetail>(['approvals', id], { once: true });
}

function Call({ request }: { request: ApprovalView }) {
  const { data, isLoading } = useDetail(request);
  const text = data?.arguments;
  const gist = useMemo(() => gistOf(text ?? ''), [text]);
  return (
    <>
      <Text>{request.tool}</Text>
      <span className="gist" aria-busy={isLoading}>
        <Text>{gist}</Text>
      </span>
    </>
  );
}

function Policies({ request }: { request: ApprovalView }) {
  return <Text>{listOf(useDetail(request).data?.rules.map(({ policy }) => policy) ?? [])}</Text>;
}

function Pair({ children: [first, second] }: { children: [ReactNode, ReactNode] }) {
  return (
    <span className="pair">
      <span>{first}</span> <span className="soft small">{second}</span>
    </span>
  );
}

const ASKED: Column<ApprovalView>[] = [
  { header: 'Call', cell: (request) => <Call request={request} /> },
  {
    header: 'Asked by',
    cell: (request) => (
      <Pair>
        <Text>{askerOf(request)}</Text>
        <Time at={request.requestedAt} />
      </Pair>
    ),
  },
  {
    header: 'Held by',
    cell: (request) => (
      <Pair>
        <Policies request={request} />
        {request.state === 'pending' && `needs ${listOf(request.waitingFor)}`}
      </Pair>
    ),
  },
];
const EXPIRES: Column<ApprovalView> = {
  header: 'Expires',
  cell: ({ expiresAt }) => <Time at={expiresAt} />,
  narrow: 'hidden',
  end: true,
};
const DECIDED: Column<ApprovalView> = {
  header: 'Decided by',
  cell: ({ decisions }) => decisions.length > 0 && <Text>{listOf(decisions.map(deciderOf))}</Text>,
};

export function Inbox() {
  const { roles, groups } = useSession();
  const link = usePageLink();
  const { filters, linkWith } = useFilters('state', 'before');
  const state = TABS.find((each) => each === filters.state) ?? 'pending';
  const listed = useRead<Listed>(['approvals'], {
    query: { state, limit: PAGE_SIZE, before: filters.before },
    everyMs: LIVE_MS,
  });
  const tabs = TABS.map((each) => ({
    label: STATES[each].label,
    to: linkWith({ state: each === 'pending' ? undefined : each }),
    current: each === state,
  }));
  const whose = roles.every((role) => role === 'approver') ? listOf(groups) : 'a person';
  return (
    <Page title="Approvals" lead={`Calls that policy holds until ${whose} decides.`}>
      <Tabs label="State" tabs={tabs} />
      <Card flush>
        <Loaded query={listed}>
          {({ approvals, nextBefore }) => (
            <>
              {approvals.length === 0 ? (
                <Empty icon="inbox" title={filters.before ? 'There is nothing older' : NONE[state][0]}>
                  {!filters.before && NONE[state][1]}
                </Empty>
              ) : (
                <Table
                  label="Requests"
                  columns={[...ASKED, state === 'pending' ? EXPIRES : DECIDED]}
                  rows={approvals}
                  keyOf={({ id }) => id}
                  linkOf={({ id }) => link(['approvals', id])}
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

/** It shares the inbox's own query, so the two never disagree. */
export function WaitingCount() {
  const { data } = useRead<Listed>(['approvals'], {
    query: { state: 'pending', limit: PAGE_SIZE },
    everyMs: COUNT_EVERY_MS,
  });
  if (!data?.approvals.length) return null;
  return (
    <span className="count">
      {data.approvals.length}
      {data.nextBefore && '+'}
      <span className="unseen"> waiting</span>
    </span>
  );
}
