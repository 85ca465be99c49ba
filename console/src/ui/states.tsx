import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { statusOf } from '../api/client.js';
import type { Tone } from './badge.js';
import { Button } from './button.js';
import { Icon, type IconName } from './icon.js';
import { Notice } from './page.js';
import { Text } from './text.js';

interface EmptyProps {
  icon: IconName;
  tone?: Tone;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon, tone = 'neutral', title, action, children }: EmptyProps) {
  return (
    <div className={`state tone-${tone}`}>
      <Icon name={icon} />
      <strong>{title}</strong>
      {children && <p className="soft">{children}</p>}
      {action}
    </div>
  );
}

export function Loading() {
  return (
    <div className="skeleton" role="status" aria-busy>
      <span className="unseen">Loading</span>
      <i />
      <i />
      <i />
      <i />
    </div>
  );
}

export function Forbidden({ action, children }: Pick<EmptyProps, 'action' | 'children'>) {
  return (
    <Empty icon="lock" title="You do not have access to this" action={action}>
      {children}
    </Empty>
  );
}

/** In place of something that could not be read. */
export function Failed({ error, retry }: { error: Error; retry: () => unknown }) {
  const message = <Text>{error.message}</Text>;
  const status = statusOf(error);
  if (status === 403) return <Forbidden>{message}</Forbidden>;
  if (status === 404 || status === 400) {
    return (
      <Empty icon="search" title={status === 404 ? 'Not found' : 'That cannot be looked up'}>
        {message}
      </Empty>
    );
  }
  const again = (
    <Button icon="refresh" onClick={() => void retry()}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <Empty icon="alert" tone="danger" title="This could not be loaded" action={again}>
        {message}
      </Empty>
    </div>
  );
}

/** Why something that the person did was refused. Nothing, where there is no error. */
export function Refused({ error }: { error: Error | null }) {
  return (
    error && (
      <Notice tone="danger" role="alert">
        <p>
          <Text lines>{error.message}</Text>
        </p>
      </Notice>
    )
  );
}

interface LoadedProps<T> {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}

/** Shows a query's data, or why there is none. Data that can no longer be refreshed says so. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  const { data, refetch } = query;
  // A query with no data forgets its error at each new try, and the page would flicker.
  const [last, setLast] = useState(query.error);
  if (query.error && query.error !== last) setLast(query.error);
  const error = query.isPending && query.errorUpdateCount > 0 ? last : query.error;
  if (error && (data === undefined || statusOf(error) === 403))
    return <Failed error={error} retry={refetch} />;
  if (data === undefined) return <Loading />;
  return (
    <>
      {error && (
        <Notice tone="warning" role="alert">
          <p>
            This may be out of date. <Text>{error.message}</Text>
          </p>
        </Notice>
      )}
      {children(data)}
    </>
  );
}
