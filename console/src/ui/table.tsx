import type { ReactNode } from 'react';
import { Link, useLocation } from 'react-router';
import type { Tone } from './badge.js';
import { Icon } from './icon.js';
import { useFilters } from './use-filters.js';

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  /** Aligned to the right, as numbers and buttons are. */
  end?: boolean;
  /** On a narrow screen: beside the first column, in the line below it, or left out. Else it gets a labelled line. */
  narrow?: 'aside' | 'meta' | 'hidden';
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string;
  /** Makes the first column a link, and the whole row its target. */
  linkOf?: (row: Row) => string;
  /** Marks a row that needs attention. */
  toneOf?: (row: Row) => Tone | undefined;
}

export function Table<Row>({ label, columns, rows, keyOf, linkOf, toneOf }: TableProps<Row>) {
  return (
    <table className="table" aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ header, end }) => (
            <th key={header} scope="col" className={end ? 'end' : undefined}>
              {header}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => {
          const tone = toneOf?.(row);
          return (
            <tr key={keyOf(row)} className={tone && `tone-${tone}`}>
              {columns.map(({ header, cell, end, narrow = 'labelled' }, at) => (
                <td
                  key={header}
                  data-label={header}
                  className={`${at ? narrow : 'title'}${end ? ' end' : ''}`}
                >
                  {at === 0 && linkOf ? (
                    <Link className="row-link" to={linkOf(row)}>
                      {cell(row)}
                    </Link>
                  ) : (
                    cell(row)
                  )}
                </td>
              ))}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

/** Pages by `before` in the address. The server pages only backwards, so history keeps the way forwards. */
export function Pager({ nextBefore }: { nextBefore: string | number | undefined }) {
  const { filters, linkWith } = useFilters('before');
  const trail = (useLocation().state as { trail?: string[] } | null)?.trail ?? [];
  if (!filters.before && nextBefore === undefined) return null;
  return (
    <nav className="pager row apart" aria-label="Pages">
      {filters.before ? (
        <Link
          className="button small"
          to={linkWith({ before: trail.at(-1) })}
          state={{ trail: trail.slice(0, -1) }}
        >
          <Icon name="left" />
          {trail.length > 0 ? 'Newer' : 'Newest'}
        </Link>
      ) : (
        <span />
      )}
      {nextBefore !== undefined && (
        <Link
          className="button small"
          to={linkWith({ before: String(nextBefore) })}
          state={{ trail: [...trail, filters.before ?? ''] }}
        >
          Older
          <Icon name="right" />
        </Link>
      )}
    </nav>
  );
}
