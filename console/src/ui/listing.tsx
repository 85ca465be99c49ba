import type { ComponentProps, ReactNode } from 'react';
import { Link } from 'react-router';
import { Button } from './button.js';
import { Following } from './following.js';
import { Form } from './form.js';
import { Icon } from './icon.js';
import { useFilters } from './use-filters.js';

export const PAGE_SIZE = 50;

interface SearchBarProps extends Pick<ComponentProps<'input'>, 'pattern' | 'title'> {
  label: string;
  children?: ReactNode;
}

/** A box that searches by `q` in the address. `children` are further filters. */
export function SearchBar({ label, children, ...rules }: SearchBarProps) {
  const { filters, setFilters } = useFilters('q');
  return (
    <Form role="search" className="search" onSubmit={({ q = '' }) => setFilters({ q: q.trim() })}>
      <Icon name="search" />
      <Following
        name="q"
        value={filters.q}
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        {...rules}
      />
      <Button type="submit">Search</Button>
      {children}
    </Form>
  );
}

/** Pages by `offset` in the address, through a list whose length is known. */
export function OffsetPager({ total, nextOffset }: { total: number; nextOffset?: number }) {
  const { filters, linkWith } = useFilters('offset');
  const offset = Number(filters.offset ?? 0);
  if (offset === 0 && nextOffset === undefined) return null;
  const linkTo = (to: number) => linkWith({ offset: to > 0 ? String(to) : undefined });
  const [first, last, all] = [offset + 1, nextOffset ?? total, total].map((count) =>
    count.toLocaleString('en'),
  );
  return (
    <nav className="pager row apart" aria-label="Pages">
      <span className="soft small numeric">{offset < total && `${first} to ${last} of ${all}`}</span>
      <div className="row">
        {offset > 0 && (
          <Link className="button small" to={linkTo(Math.min(offset, total) - PAGE_SIZE)}>
            <Icon name="left" />
            Previous
          </Link>
        )}
        {nextOffset !== undefined && (
          <Link className="button small" to={linkTo(nextOffset)}>
            Next
            <Icon name="right" />
          </Link>
        )}
      </div>
    </nav>
  );
}
