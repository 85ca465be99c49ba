import { useLocation, useNavigate } from 'react-router';

/** Filters that live in the address. An empty one is left out, and any change goes back to the first page. */
export function useFilters<const Name extends string>(...names: Name[]) {
  type Filters = Partial<Record<Name, string>>;
  const { pathname, search } = useLocation();
  const navigate = useNavigate();
  const params = new URLSearchParams(search);

  function linkWith(changes: Filters): string {
    const next = new URLSearchParams(search);
    next.delete('before');
    next.delete('offset');
    for (const [name, value] of Object.entries<string | undefined>(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    return next.size > 0 ? `${pathname}?${next.toString()}` : pathname;
  }

  const given = names.flatMap((name) => (params.get(name) ? [[name, params.get(name)]] : []));
  return {
    filters: Object.fromEntries(given) as Filters,
    linkWith,
    setFilters: (changes: Filters) => void navigate(linkWith(changes), { preventScrollReset: true }),
  };
}
