import type { CaseState, CaseSummary } from '#libs/contracts';
import { parseJson, stringifyJson } from '#libs/json';
import { usePageLink } from '../api/index.js';
import {
  Badge,
  type Column,
  gistOf,
  type IconName,
  labelOf,
  Table,
  Text,
  Time,
  type Tone,
} from '../ui/index.js';

/** A signal's data sits a few levels inside an answer. */
const DEPTH_MAX = 128;

/** A scope or a signal may hold numbers that `JSON.parse` would round. */
export function exactly(text: string): unknown {
  return parseJson(text, DEPTH_MAX);
}

export const STATES: Record<CaseState, { tone: Tone; icon: IconName }> = {
  open: { tone: 'info', icon: 'play' },
  closed: { tone: 'neutral', icon: 'check' },
  cancelled: { tone: 'neutral', icon: 'ban' },
};

export function StateBadge({ state }: { state: CaseState }) {
  return <Badge {...STATES[state]}>{labelOf(state)}</Badge>;
}

const COLUMNS: Column<CaseSummary>[] = [
  {
    header: 'Case',
    cell: ({ id, definition }) => (
      <>
        {definition}
        <code className="under whole">{id}</code>
      </>
    ),
  },
  {
    header: 'Scope',
    cell: ({ scope }) => (
      <code>
        <Text>{gistOf(stringifyJson(scope))}</Text>
      </code>
    ),
  },
  {
    header: 'Opened by',
    cell: ({ openedBy }) => <Text>{openedBy.replace(/^agent:/, '')}</Text>,
    narrow: 'meta',
  },
  { header: 'Opened', cell: ({ openedAt }) => <Time at={openedAt} />, narrow: 'meta' },
  { header: 'State', cell: StateBadge, narrow: 'aside' },
];

export function CaseTable({ label, cases }: { label: string; cases: CaseSummary[] }) {
  const link = usePageLink();
  return (
    <Table
      label={label}
      columns={COLUMNS}
      rows={cases}
      keyOf={({ id }) => id}
      linkOf={({ id }) => link(['cases', id])}
    />
  );
}
