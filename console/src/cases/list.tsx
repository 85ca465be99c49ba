import type { CaseSummary } from '#libs/contracts';
import { LIVE_MS, useRead } from '../api/index.js';
import { Card, Empty, labelOf, Loaded, Page, Pager, Tabs, useFilters } from '../ui/index.js';
import { CaseTable, exactly, STATES } from './summaries.js';

export function CaseList() {
  const { filters, linkWith } = useFilters('state', 'definition', 'before');
  const listed = useRead<{ cases: CaseSummary[]; nextBefore?: string }>(['cases'], {
    query: filters,
    everyMs: LIVE_MS,
    parse: exactly,
  });
  const tabs = [undefined, ...Object.keys(STATES)].map((state) => ({
    label: labelOf(state ?? 'all'),
    to: linkWith({ state }),
    current: state === filters.state,
  }));
  return (
    <Page
      title="Cases"
      lead="Units of work. A case’s workers get rights to that case alone, and lose them when it ends."
    >
      <Tabs label="State" tabs={tabs} />
      <Card flush>
        <Loaded query={listed}>
          {({ cases, nextBefore }) => (
            <>
              {cases.length > 0 ? (
                <CaseTable label="Cases" cases={cases} />
              ) : filters.before ? (
                <Empty icon="case" title="There is nothing older" />
              ) : (
                <Empty
                  icon="case"
                  title={filters.state ? `No case is ${filters.state}` : 'There are no cases'}
                >
                  An agent opens one with <code>POST /v1/cases</code>, from a definition in the workspace’s{' '}
                  <code>cases</code> folder.
                </Empty>
              )}
              <Pager nextBefore={nextBefore} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
