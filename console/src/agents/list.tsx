import type { AgentPage, AgentView } from '#libs/contracts';
import { usePageLink, useRead } from '../api/index.js';
import { BudgetUse, Usd } from '../money/index.js';
import {
  Card,
  type Column,
  Empty,
  Loaded,
  OffsetPager,
  Page,
  PAGE_SIZE,
  SearchBar,
  Table,
  Tabs,
  Text,
  useFilters,
} from '../ui/index.js';
import { Keys } from './keys.js';
import { Names } from './names.js';
import { NewKey } from './new-key.js';

const EVERY_MS = 10_000;

const AGENTS: Column<AgentView>[] = [
  {
    header: 'Agent',
    cell: ({ name, person }) => (
      <>
        {name}
        {person && (
          <span className="under">
            <Text>{person}</Text>
          </span>
        )}
      </>
    ),
  },
  { header: 'Groups', cell: ({ groups }) => <Names of={groups} /> },
  {
    header: 'Budget',
    cell: (agent) => <BudgetUse spent={agent.spentMicroUsd} budget={agent.budgetMicroUsd} />,
  },
  { header: 'Spent this month', cell: ({ spentMicroUsd }) => <Usd of={spentMicroUsd} />, end: true },
  { header: 'Live keys', cell: ({ liveKeys }) => liveKeys, end: true },
];
const TEMPLATES: Column<AgentPage['templates'][number]>[] = [
  { header: 'Template', cell: ({ name }) => name },
  { header: 'For members of', cell: ({ members }) => <Names of={members} /> },
  { header: 'Tools', cell: ({ tools }) => <Names of={tools} /> },
  { header: 'Models', cell: ({ models }) => <Names of={models} /> },
];

export function AgentsAndKeys() {
  const link = usePageLink();
  const showsKeys = useFilters('view').filters.view === 'keys';
  const tabs = [
    { label: 'Agents', to: link(['agents']), current: !showsKeys },
    { label: 'Keys', to: link(['agents'], { view: 'keys' }), current: showsKeys },
  ];
  return (
    <Page
      title="Agents and keys"
      lead="An agent holds a key of its own, and never a vendor’s secret."
      actions={<NewKey />}
    >
      <Tabs label="Views" tabs={tabs} />
      {showsKeys ? <Keys /> : <Agents />}
    </Page>
  );
}

function Agents() {
  const link = usePageLink();
  const { filters } = useFilters('q', 'offset');
  const listed = useRead<AgentPage>(['agents'], {
    query: { ...filters, limit: PAGE_SIZE },
    everyMs: EVERY_MS,
    keep: true,
  });
  const templates = listed.data?.templates ?? [];
  return (
    <>
      <SearchBar label="Search agents" />
      <Card flush>
        <Loaded query={listed}>
          {({ agents, total, nextOffset }) => (
            <>
              {agents.length > 0 ? (
                <Table
                  label="Agents"
                  columns={AGENTS}
                  rows={agents}
                  keyOf={({ name }) => name}
                  linkOf={({ name }) => link(['agents', name])}
                />
              ) : Object.keys(filters).length > 0 ? (
                <Empty icon="search" title="No agent matches" />
              ) : (
                <Empty icon="person" title="There are no agents">
                  Add one under <code>agents</code> in workspace.yaml, and apply it.
                </Empty>
              )}
              <OffsetPager total={total} nextOffset={nextOffset} />
            </>
          )}
        </Loaded>
      </Card>
      {templates.length > 0 && (
        <Card title="Templates for people who sign in" flush>
          <Table label="Templates" columns={TEMPLATES} rows={templates} keyOf={({ name }) => name} />
        </Card>
      )}
    </>
  );
}
