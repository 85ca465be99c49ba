import { useParams } from 'react-router';
import type { ConnectionView } from '#libs/contracts';
import { usePageLink, useRead } from '../api/index.js';
import { Loaded, Page, Tabs, Text } from '../ui/index.js';
import { Drift } from './drift.js';
import { HealthBadge } from './health.js';
import { Overview } from './overview.js';
import { Tools } from './tools.js';
import { TryCall } from './try-call.js';

const EVERY_MS = 5000;
const OVERVIEW = { path: [], label: 'Overview', View: Overview };
const VIEWS = [
  OVERVIEW,
  { path: ['tools'], label: 'Tools', View: Tools },
  { path: ['drift'], label: 'Drift', View: Drift },
  { path: ['try'], label: 'Try a call', View: TryCall },
];

export function ConnectionPage() {
  const { name = '', view } = useParams();
  const link = usePageLink();
  const found = useRead<ConnectionView>(['connections', name], { everyMs: EVERY_MS });
  const shown = VIEWS.find(({ path }) => path[0] === view) ?? OVERVIEW;
  const tabs = VIEWS.map((each) => ({
    label: each.label,
    to: link(['connections', name, ...each.path]),
    current: each === shown,
  }));
  return (
    <Page
      title={name}
      badge={found.data && <HealthBadge health={found.data.health} />}
      lead={found.data && <Text>{found.data.origin}</Text>}
      back={{ to: link(['connections']), label: 'Connections' }}
    >
      <Loaded query={found}>
        {(connection) => (
          <>
            <Tabs label="Views" tabs={tabs} />
            <shown.View key={name} connection={connection} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
