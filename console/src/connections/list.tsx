import type { ConnectionView } from '#libs/contracts';
import { usePageLink, useRead } from '../api/index.js';
import { TrustMark } from '../receipts/verdict.js';
import { Card, type Column, Empty, labelOf, Loaded, Page, Table, Text } from '../ui/index.js';
import { DriftState } from './drift.js';
import { HealthBadge } from './health.js';

const EVERY_MS = 10_000;

const COLUMNS: Column<ConnectionView>[] = [
  {
    header: 'Connection',
    cell: ({ name, origin }) => (
      <>
        {name}
        <span className="under">
          <Text>{origin}</Text>
        </span>
      </>
    ),
  },
  { header: 'Tier', cell: ({ tier }) => labelOf(tier) },
  { header: 'Ceiling', cell: ({ ceiling }) => <TrustMark trust={ceiling} /> },
  { header: 'Drift', cell: ({ health }) => health.drift && <DriftState {...health.drift} /> },
  { header: 'Tools', cell: ({ tools }) => tools.toLocaleString('en'), end: true },
  { header: 'Health', cell: HealthBadge, narrow: 'aside' },
];

export function ConnectionList() {
  const link = usePageLink();
  const listed = useRead<{ connections: ConnectionView[] }>(['connections'], { everyMs: EVERY_MS });
  return (
    <Page
      title="Connections"
      lead="The APIs and servers that agents reach, and how far their word can be trusted."
    >
      <Card flush>
        <Loaded query={listed}>
          {({ connections }) =>
            connections.length === 0 ? (
              <Empty icon="plug" title="There are no connections">
                Add one with <code>counterfoil connectors add</code>, or under <code>connections</code> in
                workspace.yaml, and apply it.
              </Empty>
            ) : (
              <Table
                label="Connections"
                columns={COLUMNS}
                rows={connections}
                keyOf={({ name }) => name}
                linkOf={({ name }) => link(['connections', name])}
                toneOf={({ health }) => (health.state === 'failing' ? 'danger' : undefined)}
              />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
