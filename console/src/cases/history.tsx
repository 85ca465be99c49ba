import { Link } from 'react-router';
import type { CaseDetail } from '#libs/contracts';
import { LIVE_MS, useRead } from '../api/index.js';
import { Card, Icon, Loaded, Timeline, useFilters } from '../ui/index.js';
import { type Happening, momentOf } from './moments.js';
import { exactly } from './summaries.js';

interface Events {
  events: Happening[];
  nextAfter?: number;
}

/** The first events come with the case. Later ones are paged by `after` in the address. */
export function History({ found: { id, state, timeline, nextAfter, planItems } }: { found: CaseDetail }) {
  const { filters, linkWith } = useFilters('after');
  const later = useRead<Events>(['cases', id, 'events'], {
    query: filters,
    enabled: filters.after !== undefined,
    everyMs: state === 'open' && LIVE_MS,
    parse: exactly,
  });
  const pageOf = (page: Events) => (
    <>
      {page.events.length === 0 && <p className="soft">Nothing has happened since.</p>}
      <Timeline label="Timeline" moments={page.events.map((event) => momentOf(event, planItems))} />
      {page.nextAfter !== undefined && (
        <div className="actions">
          <Link className="button small" to={linkWith({ after: String(page.nextAfter) })}>
            Later events
            <Icon name="right" />
          </Link>
        </div>
      )}
    </>
  );
  return (
    <Card
      title="Timeline"
      actions={filters.after && <Link to={linkWith({ after: undefined })}>From the start</Link>}
    >
      {filters.after ? <Loaded query={later}>{pageOf}</Loaded> : pageOf({ events: timeline, nextAfter })}
    </Card>
  );
}
