/** A stream entry. The message is JSON in field `m`; `id` and `replyTo` pair a request with its reply. */
export interface StreamEntry {
  entryId: string;
  fields: Partial<Record<string, string>>;
}

export type RawEntry = [entryId: string, fields: string[] | null];

/** Turns Redis's flat `[name, value, ...]` into an object. */
export function pairs<V>(flat: V[]): Partial<Record<string, V>> {
  const fields: Record<string, V> = {};
  for (let at = 0; at < flat.length; at += 2) fields[String(flat[at])] = flat[at + 1] as V;
  return fields;
}

export function toEntry([entryId, fields]: RawEntry): StreamEntry {
  return { entryId, fields: pairs(fields ?? []) };
}

/** The entries in a reply to XREAD or XREADGROUP on one stream. */
export function entriesOf(reply: unknown): StreamEntry[] {
  return ((reply as [string, RawEntry[]][] | null)?.[0]?.[1] ?? []).map(toEntry);
}

export function entryIdAfter(entryId: string): string {
  const [ms, sequence] = entryId.split('-');
  return `${ms ?? 0}-${Number(sequence) + 1}`;
}
