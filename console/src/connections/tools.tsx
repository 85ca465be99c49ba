import type { ConnectionView, ToolPage, ToolView } from '#libs/contracts';
import { usePageLink, useRead } from '../api/index.js';
import { usd } from '../money/index.js';
import {
  Badge,
  Card,
  type Column,
  Empty,
  Loaded,
  OffsetPager,
  PAGE_SIZE,
  SearchBar,
  Table,
  Text,
  useFilters,
} from '../ui/index.js';

const COLUMNS: Column<ToolView>[] = [
  {
    header: 'Tool',
    cell: ({ id, description }) => (
      <>
        <Text>{id}</Text>
        <span className="gist">
          <Text>{description.replace(/[ \t\r\n]+/g, ' ')}</Text>
        </span>
      </>
    ),
  },
  { header: 'Access', cell: (tool) => <Traits tool={tool} />, end: true, narrow: 'meta' },
];

export function Traits({ tool: { destructive, readOnly, hasEffect, priceMicroUsd } }: { tool: ToolView }) {
  return (
    <span className="traits">
      {priceMicroUsd !== undefined && <Badge>{usd(priceMicroUsd)} a call</Badge>}
      {hasEffect && <Badge icon="eye">Effect checked</Badge>}
      {destructive ? (
        <Badge tone="warning">Destructive</Badge>
      ) : (
        <Badge tone={readOnly ? 'neutral' : 'info'}>{readOnly ? 'Read' : 'Write'}</Badge>
      )}
    </span>
  );
}

export function Tools({ connection: { name } }: { connection: ConnectionView }) {
  const link = usePageLink();
  const { filters, setFilters } = useFilters('q', 'access', 'offset');
  const listed = useRead<ToolPage>(['tools'], {
    query: { ...filters, connection: name, limit: PAGE_SIZE },
    keep: true,
  });
  return (
    <>
      <SearchBar label="Search tools">
        <select
          aria-label="Access"
          value={filters.access ?? ''}
          onChange={({ target }) => setFilters({ access: target.value })}
        >
          <option value="">Any access</option>
          <option value="read">Read</option>
          <option value="write">Write</option>
          <option value="destructive">Destructive</option>
        </select>
      </SearchBar>
      <Card flush>
        <Loaded query={listed}>
          {({ tools, ...paged }) => (
            <>
              {tools.length === 0 ? (
                <Empty
                  icon="search"
                  title={Object.keys(filters).length > 0 ? 'No tool matches' : 'It has no tools'}
                />
              ) : (
                <Table
                  label="Tools"
                  columns={COLUMNS}
                  rows={tools}
                  keyOf={({ id }) => id}
                  linkOf={({ id }) => link(['connections', name, 'try'], { tool: id })}
                />
              )}
              <OffsetPager {...paged} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
