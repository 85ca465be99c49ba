import { Link, useRouteError } from 'react-router';
import { usePageLink } from '../api/index.js';
import { Button, Card, Empty, Page, Text } from '../ui/index.js';
import { Porch } from './porch.js';

export function HomeLink() {
  return (
    <Link className="button" to={usePageLink()([])}>
      Go to the first page
    </Link>
  );
}

export function NotFound() {
  return (
    <Page title="Not found">
      <Card flush>
        <Empty icon="search" title="There is no page at this address" action={<HomeLink />}>
          The link may have been cut short, or mistyped.
        </Empty>
      </Card>
    </Page>
  );
}

function Fault() {
  const error = useRouteError();
  const reload = (
    <Button icon="refresh" onClick={() => location.reload()}>
      Reload
    </Button>
  );
  return (
    <Empty icon="alert" tone="danger" title="The console could not show this" action={reload}>
      {error instanceof Error && <Text>{error.message}</Text>}
    </Empty>
  );
}

/** A fault in one page leaves the rest within reach. */
export function Broken() {
  return (
    <Page title="Something went wrong">
      <Card flush>
        <Fault />
      </Card>
    </Page>
  );
}

export function BrokenShell() {
  return (
    <Porch title="Something went wrong">
      <Fault />
    </Porch>
  );
}
