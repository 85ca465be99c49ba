import { useId, useState } from 'react';
import { Link } from 'react-router';
import type { Outcome, Verification } from '#libs/contracts';
import { Button, Field, Following, Form, Icon, labelOf, spelledOut, Text, useFilters } from '../ui/index.js';

const LABELS = {
  q: 'Search',
  outcome: 'Outcome',
  verification: 'Verification',
  agent: 'Agent',
  tool: 'Tool',
  case: 'Case',
  vendorId: 'Vendor’s id',
  from: 'From',
  to: 'To',
};
type Filter = keyof typeof LABELS;
export const FILTERS = Object.keys(LABELS) as Filter[];

const CHOICES = {
  outcome: ['succeeded', 'failed', 'unknown', 'not_sent', 'denied', 'held'] satisfies Outcome[],
  verification: ['verified', 'pending', 'unverified', 'contradicted'] satisfies Verification[],
};

export function Search() {
  const { filters, linkWith, setFilters } = useFilters(...FILTERS);
  const [isOpen, setOpen] = useState(false);
  const panel = useId();
  const set = FILTERS.filter((name) => filters[name]);
  return (
    <div className="stack tight">
      <Form role="search" className="search" onSubmit={({ q = '' }) => setFilters({ q: q.trim() })}>
        <Icon name="search" />
        <Following
          name="q"
          value={filters.q}
          type="search"
          aria-label="Search receipts"
          placeholder="Tool, agent or id"
        />
        <Button type="submit">Search</Button>
        <Button icon="filter" aria-expanded={isOpen} aria-controls={panel} onClick={() => setOpen(!isOpen)}>
          <span className="unseen-on-phone">Filters</span>
        </Button>
      </Form>
      <div id={panel} className="filters" hidden={!isOpen}>
        {(['outcome', 'verification'] as const).map((name) => (
          <Field key={name} label={LABELS[name]}>
            <select
              value={filters[name] ?? ''}
              onChange={({ target }) => setFilters({ [name]: target.value })}
            >
              <option value="">Any</option>
              {CHOICES[name].map((choice) => (
                <option key={choice} value={choice}>
                  {labelOf(choice)}
                </option>
              ))}
            </select>
          </Field>
        ))}
        {(['from', 'to'] as const).map((name) => (
          <Field key={name} label={`${LABELS[name]} (UTC)`}>
            <Following
              type="date"
              min="2000-01-01"
              max="9999-12-31"
              value={filters[name]}
              onInput={({ currentTarget: date }) => date.validity.valid && setFilters({ [name]: date.value })}
            />
          </Field>
        ))}
      </div>
      {set.length > 0 && (
        <ul className="chips row" aria-label="Filters in use">
          {set.map((name) => (
            <li key={name}>
              <Link
                to={linkWith({ [name]: undefined })}
                aria-label={`${LABELS[name]} ${spelledOut(filters[name] ?? '')}: remove`}
                preventScrollReset
              >
                <span className="soft">{LABELS[name]}</span> <Text>{filters[name] ?? ''}</Text>
                <Icon name="cross" />
              </Link>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
