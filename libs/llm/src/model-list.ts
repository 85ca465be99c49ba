import type { Dialect } from '#libs/contracts';

/** The body of `GET /v1/models/{id}`. A workspace does not know release dates, so they are the epoch. */
export function modelEntry(dialect: Dialect, id: string): object {
  return dialect === 'openai'
    ? { id, object: 'model', created: 0, owned_by: 'counterfoil' }
    : { id, type: 'model', display_name: id, created_at: '1970-01-01T00:00:00Z' };
}

/** The body of `GET /v1/models`, always a single page. */
export function modelList(dialect: Dialect, ids: readonly string[]): object {
  const data = ids.map((id) => modelEntry(dialect, id));
  return dialect === 'openai'
    ? { object: 'list', data }
    : { data, has_more: false, first_id: ids.at(0) ?? null, last_id: ids.at(-1) ?? null };
}
